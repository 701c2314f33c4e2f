// Entrant enters an event with the random bot. Set REFEREE_ADDRESS, and REFEREE_TOKEN to the entrant's token.
package main

import (
	"context"
	"fmt"

	"referee"
)

func decide(_ context.Context, turn *referee.Turn) (*referee.Move, error) {
	move := turn.RandomMove()
	move.Note = fmt.Sprintf("one of %d", len(turn.Decision.Moves))
	return move, nil
}

func main() {
	referee.MainEvent(decide)
}

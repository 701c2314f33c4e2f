// Search plays any game with no copy of its rules. The server, started with --search, plays random games after each
// legal move, and the bot makes the move that did best.
package main

import (
	"context"
	"errors"
	"flag"
	"math"

	"referee"
)

var games = flag.Int("games", 200, "random games for each decision")

func main() {
	flag.Parse()
	referee.Main(search)
}

func search(ctx context.Context, turn *referee.Turn) (*referee.Move, error) {
	if !turn.Match.Search {
		return nil, errors.New("this match does not allow search; start the server with --search")
	}
	// With more moves than games, a random part of them is tried.
	order := turn.Rand.Perm(len(turn.Decision.Moves))
	var moves []*referee.Move
	for _, index := range order[:min(len(order), max(*games, 1))] {
		moves = append(moves, turn.Complete(index))
	}
	if len(moves) == 1 {
		return moves[0], nil
	}
	outcomes, err := turn.Rollout(ctx, moves, *games/len(moves))
	if err != nil {
		return nil, err
	}
	best, highest := moves[0], math.Inf(-1)
	for i, outcome := range outcomes {
		if outcome.Games > 0 && outcome.MeanPayoffs[turn.Seat] > highest {
			best, highest = moves[i], outcome.MeanPayoffs[turn.Seat]
		}
	}
	return best, nil
}

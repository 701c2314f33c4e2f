// Random plays any game, badly. It is the place to start.
package main

import (
	"context"
	"fmt"

	"referee"
)

func main() {
	referee.Main(func(_ context.Context, turn *referee.Turn) (*referee.Move, error) {
		for _, event := range turn.Events {
			if !event.Detail {
				fmt.Printf("%q\n", event.Text)
			}
		}
		return turn.RandomMove(), nil
	})
}

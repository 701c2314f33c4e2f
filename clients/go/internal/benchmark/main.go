// Benchmark is the Go bot of benchmarks/bot_rollouts.py. At its first decision it reads counts from standard input,
// plays that many random games in sampled worlds, and prints their decisions. It exits when its input ends.
package main

import (
	"context"
	"fmt"
	"os"

	"referee"
)

func main() {
	referee.Main(func(ctx context.Context, turn *referee.Turn) (*referee.Move, error) {
		worlds, err := turn.Sample(ctx, 8)
		if err != nil {
			return nil, err
		}
		moves := worlds[0].Moves()
		for {
			var games, decisions int
			if _, err := fmt.Scan(&games); err != nil {
				os.Exit(0)
			}
			for game := range games {
				trial := worlds[game%len(worlds)].Copy()
				decisions -= trial.Decisions()
				trial.Reseed(uint64(game))
				trial.Apply(moves[game%len(moves)])
				trial.Rollout(0)
				if _, err := trial.Payoff(turn.Seat); err != nil {
					return nil, err
				}
				decisions += trial.Decisions()
				trial.Free()
			}
			fmt.Println(decisions)
		}
	})
}

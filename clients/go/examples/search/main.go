// Search plays any game with no copy of its rules. It fetches worlds that fit what its seat knows from a server that
// was started with --search, plays random games in them after each legal move, and makes the move that did best.
package main

import (
	"context"
	"flag"
	"log"
	"math"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"referee"
)

var (
	samples = flag.Int("worlds", 4, "worlds for each decision")
	games   = flag.Int("games", 400, "random games for each move or pick that is made")
)

func main() {
	flag.Parse()
	referee.Main(search)
}

func search(ctx context.Context, turn *referee.Turn) (*referee.Move, error) {
	if moves := turn.Decision.Moves; len(moves) == 1 && moves[0].Choice == nil {
		return referee.Pick(0), nil
	}
	worlds, err := turn.Sample(ctx, *samples)
	if status.Code(err) == codes.FailedPrecondition {
		log.Print(err)
	} else if err != nil {
		return nil, err
	}
	// A choice of several things takes a round for each pick.
	for len(worlds) > 0 && worlds[0].Answer() == nil {
		moves := worlds[0].Moves()
		best, highest := 0, math.Inf(-1)
		for i, move := range moves {
			if mean := meanPayoff(turn.Seat, worlds, move, max(*games/len(moves), 1)); i == 0 || mean > highest {
				best, highest = move, mean
			}
		}
		worlds = slices.DeleteFunc(worlds, func(world *referee.LocalWorld) bool {
			err := world.Apply(best)
			if err != nil {
				log.Printf("a world is left out: %v", err)
			}
			return err != nil
		})
	}
	if len(worlds) == 0 {
		log.Print("moving at random, with no world to search in")
		return turn.RandomMove(), nil
	}
	return worlds[0].Answer(), nil
}

// meanPayoff meets every move with the same worlds and dice, so that luck does not set them apart.
func meanPayoff(seat int, worlds []*referee.LocalWorld, move, count int) float64 {
	total, failures := 0.0, []error{}
	for game := range count {
		trial := worlds[game%len(worlds)].Copy()
		trial.Reseed(uint64(game))
		if payoff, err := playOut(trial, seat, move); err == nil {
			total += payoff
		} else {
			failures = append(failures, err)
		}
		trial.Free()
	}
	if len(failures) > 0 {
		log.Printf("%d of %d games are not scored: %v", len(failures), count, failures[0])
	}
	if len(failures) == count {
		return math.Inf(-1)
	}
	return total / float64(count-len(failures))
}

func playOut(world *referee.LocalWorld, seat, move int) (float64, error) {
	if err := world.Apply(move); err != nil {
		return 0, err
	}
	if err := world.Rollout(0); err != nil {
		return 0, err
	}
	return world.Payoff(seat)
}

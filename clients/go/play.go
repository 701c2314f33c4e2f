// Package referee plays one seat of a match on a Referee server. A bot is one function, from a Turn to a Move:
//
//	referee.Main(func(_ context.Context, turn *referee.Turn) (*referee.Move, error) {
//		return turn.RandomMove(), nil
//	})
//
// MainEvent in the place of Main enters the same bot in an event, and plays every match that it is given.
//
// The package takes the seat, adds to the seed, keeps the view current, reconnects, repeats lost moves, and checks
// the receipt. An error from the server itself is a gRPC status, which status.Code reads.
package referee

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	pb "referee/refereev1"
)

// mostAttempts bounds how often Play asks for other picks in one decision.
const mostAttempts = 100

// A Bot answers one decision. An error ends Play.
type Bot func(ctx context.Context, turn *Turn) (*Move, error)

// Play takes a seat and plays the match to its end.
//
// The rules may refuse the picks of a listed choice. The bot is then asked again, with Turn.Refusal set. A move that
// came too late is passed over. Any other refusal is a fault in the bot, and is returned as a *Refusal.
// If only the receipt is false, the outcome is returned together with the *ProofError.
func Play(ctx context.Context, config Config, bot Bot) (*Outcome, error) {
	seat, err := Join(ctx, config)
	if err != nil {
		return nil, err
	}
	defer seat.Close()
	for {
		turn, err := seat.Next(ctx)
		if errors.Is(err, ErrMatchOver) {
			return seat.Outcome(), nil
		}
		if err == nil {
			err = answer(ctx, seat, turn, bot)
		}
		if err != nil {
			return seat.Outcome(), err
		}
	}
}

func answer(ctx context.Context, seat *Seat, turn *Turn, bot Bot) error {
	for attempt := 1; ; attempt++ {
		move, err := bot(ctx, turn)
		if err != nil {
			return err
		}
		err = seat.Submit(ctx, turn, move)
		refusal, refused := errors.AsType[*Refusal](err)
		if !refused {
			return err
		}
		if refusal.TooLate() {
			return nil
		}
		if refusal.Code != "requirement" || !hasChoice(turn.Decision, move) || attempt == mostAttempts {
			return refusal
		}
		turn.Refusal, turn.Events = refusal, nil
	}
}

func hasChoice(decision *pb.Decision, move *Move) bool {
	if _, byIndex := move.Kind.(*pb.Move_Index); byIndex {
		return int(move.GetIndex()) < len(decision.Moves) && decision.Moves[move.GetIndex()].Choice != nil
	}
	return slices.ContainsFunc(decision.Moves, func(legal *pb.LegalMove) bool {
		return legal.Name == move.GetName() && legal.Choice != nil
	})
}

// Main is the whole of a bot command: it plays the match that the environment names, and prints how it ended.
// On a failure it ends the process, with status 2 for wrong settings and 1 for anything else.
func Main(bot Bot) {
	config, err := ConfigFromEnv()
	if err == nil {
		err = config.check()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	outcome, err := Play(context.Background(), config, bot)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Printf("Seat %d %s: %q\n", outcome.Seat, verb(outcome.Seat, outcome.Result), outcome.Result.Reason)
}

func verb(seat int, result *pb.Result) string {
	switch {
	case slices.Contains(result.GetWinners(), uint32(seat)):
		return "won"
	case len(result.GetWinners()) == 0:
		return "finished with no winner"
	}
	return "lost"
}

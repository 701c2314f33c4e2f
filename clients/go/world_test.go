package referee

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "referee/refereev1"
)

// locks takes seat 1 of a game with each kind of decision. The other seat never moves.
func (s server) locks(t *testing.T) *Seat {
	file := &pb.RuleFile{Name: "locks.rules", Content: must(os.ReadFile("../../tests/clients/locks.rules"))}
	hash := must(s.UploadRules(t.Context(), &pb.UploadRulesRequest{Files: []*pb.RuleFile{file}})).RulesHash
	tokens := must(s.CreateMatch(t.Context(), &pb.CreateMatchRequest{Rules: &pb.Rules{Hash: hash}})).SeatTokens
	must(s.TakeSeat(t.Context(), &pb.TakeSeatRequest{Token: tokens[0]}))
	seat := must(Join(t.Context(), Config{Addresses: []string{s.address}, Token: tokens[1]}))
	t.Cleanup(seat.Close)
	return seat
}

func same[T any](t *testing.T, got T, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Fatalf("got %v, want %s", got, want)
	}
}

func TestLocalWorlds(t *testing.T) {
	server := serve(t)

	t.Run("a world is stepped for every seat, and its copies go their own ways", func(t *testing.T) {
		world := must(must(server.locks(t).Next(t.Context())).Sample(t.Context(), 1))[0]
		other := world.Copy()
		same(t, []any{world.Seat(), world.Active(), world.Moves(), world.Answer() == nil}, "[1 0 [0 1 2 3 4] true]")
		same(t, world.Key(0) == world.Key(1), "false")
		check(t, errors.Join(world.Apply(3), other.Apply(4)))
		same(t, []float64{must(world.Estimate(1)), must(other.Estimate(1))}, "[0 -1e+10]")
		_, err := world.Payoff(1)
		same(t, err, "this world has no payoff for seat 1")
		// The searching seat bids first, and then the other.
		for _, step := range [][2]int{{1, 2}, {0, 0}, {1, 4}, {1, 1}, {1, 1}, {1, 3}} {
			same(t, world.Seat() == step[0], "true")
			check(t, world.Apply(step[1]))
		}
		same(t, slices.Equal(world.Moves(), []int{0, 1, 3, 4, Done}) && world.Key(4) == 4, "true")
		same(t, proto.Equal(world.Answer(), Pick(3)) && proto.Equal(other.Answer(), Pick(4)), "true")
		check(t, world.Rollout(1))
		same(t, []any{world.Decisions(), world.Over()}, "[5 false]")
		check(t, world.Rollout(0))
		same(t, []any{world.Over(), world.Seat(), must(world.Payoff(0)) + must(world.Payoff(1))}, "[true -1 0]")
	})

	t.Run("a wrong move changes nothing, and an aborted or freed world gives no score", func(t *testing.T) {
		worlds := must(must(server.locks(t).Next(t.Context())).Sample(t.Context(), 3))
		for _, move := range []int{5, Done} {
			_, refused := errors.AsType[*Refusal](worlds[2].Apply(move))
			same(t, refused, "true")
		}
		for move, reason := range []string{"locks.rules:", "module's limits"} {
			broken := worlds[move]
			applied := broken.Apply(move)
			_, scored := broken.Payoff(1)
			for _, err := range []error{applied, scored, broken.Rollout(1), broken.Copy().Err()} {
				abort, ok := errors.AsType[*AbortError](err)
				same(t, ok && strings.Contains(abort.Reason, reason), "true")
			}
			same(t, []any{broken.Over(), broken.Moves()}, "[true []]")
		}
		freed := worlds[2].Copy()
		freed.Free()
		kept := worlds[2].Copy()
		freed.Free()
		same(t, []any{freed.Apply(3), kept.Decisions()}, "[the world has been freed 0]")
	})

	t.Run("a rollout gives no answer, and a decision that is over no worlds", func(t *testing.T) {
		seat := server.locks(t)
		door := must(seat.Next(t.Context()))
		check(t, seat.Submit(t.Context(), door, Pick(3)))
		world := must(must(seat.Next(t.Context())).Sample(t.Context(), 1))[0]
		check(t, errors.Join(world.Rollout(1), world.Apply(0)))
		_, err := door.Sample(t.Context(), 1)
		same(t, world.Answer() == nil && status.Code(err) == codes.FailedPrecondition, "true")
	})
}

func TestAModuleOfAnotherVersionOrWithAnotherHashIsRefused(t *testing.T) {
	// (module (func (export "version") (result i32) i32.const 2))
	code := []byte("\x00asm\x01\x00\x00\x00\x01\x05\x01\x60\x00\x01\x7f\x03\x02\x01\x00" +
		"\x07\x0b\x01\x07version\x00\x00\x0a\x06\x01\x04\x00\x41\x02\x0b")
	fetch := func() ([]byte, error) { return code, nil }
	_, err := must(moduleOf(t.Context(), fmt.Sprintf("%x", sha256.Sum256(code)), fetch)).start(t.Context())
	same(t, err, "the server's module has version 2, and this client knows only version 1")
	_, err = moduleOf(t.Context(), "00", fetch)
	same(t, err, "the server's module is not the one that its worlds are for; sample again")
}

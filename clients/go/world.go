package referee

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"google.golang.org/grpc"

	pb "referee/refereev1"
)

// Done is the move of a LocalWorld that ends a choice which could take more picks.
const Done = -1

// What the module's `status` gives.
const (
	playing = iota
	ended
	aborted
)

var errFreed = errors.New("the world has been freed")

// A LocalWorld is a full game that fits what the seat knows, and is played in this process. Make some with Turn.Sample.
//
// Once a world is aborted or freed, it counts as over and has no moves, and each method that can return an error does.
// The worlds of one Sample and their copies are for one goroutine at a time.
type LocalWorld struct {
	instance *instance
	number   int
	searcher int
	err      error
	// While answering is true, the moves that are applied go towards the live decision.
	answering, answered bool
	index               int
	picks               []int
}

// Sample fetches up to count worlds, in each of which the seat is at this decision, and all that it cannot know is
// dealt anew. It needs Match.Search. The seat's clock runs meanwhile. The status FailedPrecondition says that no world
// was found, or that the decision is no longer open.
func (t *Turn) Sample(ctx context.Context, count int) ([]*LocalWorld, error) {
	token, seed := t.link.config.Token, t.Rand.Uint64()
	request := &pb.SampleWorldsRequest{Token: token, Count: uint32(count), Seed: seed, DecisionId: t.Decision.GetId()}
	batch, err := call(ctx, t.link, func(ctx context.Context, conn *grpc.ClientConn) (*pb.SampleWorldsResponse, error) {
		return pb.NewSearchServiceClient(conn).SampleWorlds(ctx, request)
	})
	if err != nil {
		return nil, err
	}
	module, err := moduleOf(ctx, batch.ModuleHash, func() ([]byte, error) {
		response, err := call(ctx, t.link, func(ctx context.Context, conn *grpc.ClientConn) (*pb.GetModuleResponse, error) {
			return pb.NewSearchServiceClient(conn).GetModule(ctx, &pb.GetModuleRequest{Token: token})
		})
		return response.GetModule(), err
	})
	if err != nil {
		return nil, err
	}
	instance, err := module.start(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := instance.call("seed_rollouts", int(seed>>32), int(seed)); err != nil {
		return nil, err
	}
	var worlds []*LocalWorld
	for _, data := range batch.Worlds {
		number, err := instance.load(data)
		if err != nil {
			return nil, err
		}
		worlds = append(worlds, &LocalWorld{instance: instance, number: number, searcher: t.Seat, answering: true})
	}
	return worlds, nil
}

// Copy is a world of its own, with the same dice and draws to come.
func (w *LocalWorld) Copy() *LocalWorld {
	number := w.ask("copy")
	other := *w
	other.number, other.picks = number, slices.Clone(w.picks)
	return &other
}

// Free gives a world's memory back for further copies. What is not freed goes when all worlds of its Sample have.
func (w *LocalWorld) Free() {
	if w.number >= 0 {
		w.instance.call("free", w.number)
	}
	w.number, w.err = -1, errFreed
}

// Reseed gives the world other dice and draws to come.
func (w *LocalWorld) Reseed(seed uint64) { w.ask("reseed", int(seed>>32), int(seed)) }

// Err says why the world was aborted, or is nil.
func (w *LocalWorld) Err() error { return w.err }

// Over reports that no move can be made.
func (w *LocalWorld) Over() bool { return w.ask("status") != playing }

// Seat moves next: the searching seat if it is asked, or else the first that is. It is -1 at the end.
func (w *LocalWorld) Seat() int {
	if first := w.ask("to_act"); first == w.searcher || w.ask("moves", w.searcher) <= 0 {
		return first
	}
	return w.searcher
}

// Active is the seat whose turn it is.
func (w *LocalWorld) Active() int { return w.ask("active") }

// Decisions counts the whole moves since the game began.
func (w *LocalWorld) Decisions() int { return w.ask("decisions") }

// Moves lists what Seat may do. Each is an index into the decision's moves. Once a move with a choice is applied, or
// if that is the only move, each is an index into its candidates, or Done.
func (w *LocalWorld) Moves() []int {
	seat := w.Seat()
	if picks := w.openPicks(seat); picks != nil {
		return picks
	}
	moves := make([]int, max(w.ask("moves", seat), 0))
	for index := range moves {
		moves[index] = index
	}
	return moves
}

// Key is the same for the same move with the same cards, wherever in Moves it stands. A pick is its own key.
func (w *LocalWorld) Key(move int) int {
	seat := w.Seat()
	if w.openPicks(seat) != nil {
		return move
	}
	return w.ask("key", seat, move)
}

// Apply makes one of Moves. Any other gives a *Refusal, and changes nothing.
func (w *LocalWorld) Apply(move int) error {
	seat, before, index := w.Seat(), w.Decisions(), move
	picks := w.openPicks(seat)
	if picks != nil {
		index = slices.Index(picks, move)
	}
	status := w.ask("apply", seat, max(-1, min(index, math.MaxInt32)))
	if status < 0 && w.err == nil {
		return &Refusal{Code: "unknown_move", Message: fmt.Sprintf("There is no move %d in this world.", move)}
	}
	if w.answering && w.err == nil {
		if picks == nil {
			w.index = move
		} else if move != Done {
			w.picks = append(w.picks, move)
		}
		w.answered = w.Decisions() > before
		w.answering = !w.answered
	}
	return w.note(status)
}

// Answer is what has been applied here, as a move for the live decision. It is nil until that move is whole, and stays
// so if a Rollout came first.
func (w *LocalWorld) Answer() *Move {
	if !w.answered {
		return nil
	}
	return Pick(w.index, w.picks...)
}

// Rollout plays at random for up to that many decisions, or with 0 to the end.
func (w *LocalWorld) Rollout(most int) error {
	if most == 0 {
		most = math.MaxInt32
	}
	w.answering = false
	return w.note(w.ask("rollout", max(0, min(most, math.MaxInt32))))
}

// Estimate is how well a seat stands, by the rules' own `estimate`.
func (w *LocalWorld) Estimate(seat int) (float64, error) {
	return w.score("estimate", seat, "the rules give no estimate")
}

// Payoff is what a seat got from a game that has ended.
func (w *LocalWorld) Payoff(seat int) (float64, error) {
	return w.score("payoff", seat, "this world has no payoff")
}

func (w *LocalWorld) score(name string, seat int, missing string) (float64, error) {
	value := math.Float64frombits(w.call(name, seat))
	switch {
	case w.err != nil:
		return math.NaN(), w.err
	case math.IsNaN(value):
		return value, fmt.Errorf("%s for seat %d", missing, seat)
	}
	return value, nil
}

// openPicks is nil unless the seat is in the middle of a choice.
func (w *LocalWorld) openPicks(seat int) []int {
	if address := w.ask("picks", seat); address > 0 {
		return w.instance.numbers(address)
	}
	return nil
}

// note takes in the status after a change.
func (w *LocalWorld) note(status int) error {
	if status == aborted {
		w.err = w.instance.fault(w.ask("fault_line"))
	}
	return w.err
}

// ask gives -1 if the world is of no more use.
func (w *LocalWorld) ask(name string, args ...int) int {
	if bits := w.call(name, args...); w.err == nil {
		return int(int32(bits))
	}
	return -1
}

func (w *LocalWorld) call(name string, args ...int) (bits uint64) {
	if w.err == nil {
		bits, w.err = w.instance.call(name, append([]int{w.number}, args...)...)
	}
	return bits
}

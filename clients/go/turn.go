package referee

import (
	"context"
	"math/rand/v2"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	pb "referee/refereev1"
)

// Table stands for the owner of a zone that belongs to no seat.
const Table = -1

const noteLength = 200

// A Move is an answer to a decision. Make one with Pick or Named.
// Its Note is for the replay: no other seat is told of it before the match is over.
type Move = pb.Move

// A Turn is one decision, with all that the seat knows. Its messages are shared, so do not change them.
type Turn struct {
	Seat     int
	Decision *pb.Decision
	// View is the whole table, never a difference.
	View *pb.View
	// Events are what happened since the last turn.
	Events []*pb.Event
	// Clocks has one clock for each seat, if the match has clocks.
	Clocks []*pb.SeatClock
	Game   *pb.Game
	// Match holds the match's settings.
	Match *pb.Match
	// Refusal is set by Play when it asks again because the rules refused the last picks.
	Refusal *Refusal
	// Rand is the bot's own dice.
	Rand *rand.Rand

	link *link
}

// Pick is the move at an index of Decision.Moves. If that move has a Choice, picks index its candidates.
func Pick(index int, picks ...int) *Move {
	move := &Move{Kind: &pb.Move_Index{Index: uint32(index)}}
	for _, pick := range picks {
		move.Picks = append(move.Picks, uint32(pick))
	}
	return move
}

// Named is a move spelled out, with every argument.
func Named(name string, args map[string]*pb.Value) *Move {
	return &Move{Kind: &pb.Move_Name{Name: name}, Args: args}
}

// sendable cuts a move's note to what the server keeps, and mends bytes that are not UTF-8, which protobuf refuses.
func sendable(move *Move) *Move {
	if move.GetNote() == "" {
		return move
	}
	note := []rune(move.Note)
	move = proto.CloneOf(move)
	move.Note = string(note[:min(len(note), noteLength)])
	return move
}

// RandomMove is any legal move, with random picks if it needs them.
func (t *Turn) RandomMove() *Move {
	return t.Complete(t.Rand.IntN(len(t.Decision.Moves)))
}

// Complete is the move at an index, with random picks if it needs them.
func (t *Turn) Complete(index int) *Move {
	choice := t.Decision.Moves[index].Choice
	if choice == nil {
		return Pick(index)
	}
	var pool []int
	for candidate := range choice.Candidates {
		pool = append(pool, slices.Repeat([]int{candidate}, int(min(choice.Repeats, choice.Max)))...)
	}
	t.Rand.Shuffle(len(pool), func(i, j int) { pool[i], pool[j] = pool[j], pool[i] })
	most := min(int(choice.Max), len(pool))
	fewest := min(int(choice.Min), most)
	return Pick(index, pool[:fewest+t.Rand.IntN(most-fewest+1)]...)
}

// Best is the legal move with the highest score, the first among equals, with random picks if it needs them.
func (t *Turn) Best(score func(*pb.LegalMove) float64) *Move {
	best, highest := 0, 0.0
	for i, move := range t.Decision.Moves {
		if points := score(move); i == 0 || points > highest {
			best, highest = i, points
		}
	}
	return t.Complete(best)
}

// Zone finds a zone of a seat, or of the Table. It is nil if there is none.
func (t *Turn) Zone(name string, seat int) *pb.Zone {
	if i := findZone(t.View.GetZones(), name, seat); i >= 0 {
		return t.View.Zones[i]
	}
	return nil
}

// Card finds the card that a value, such as a move's argument, points at. It is nil if the view has no such card.
func (t *Turn) Card(value *pb.Value) *pb.Card {
	if handle := value.GetCard().GetHandle(); handle != 0 {
		return findCard(t.View.GetZones(), handle)
	}
	return nil
}

// Printed gives what is printed on the cards of a name. It is nil for a name that the game does not have.
func (t *Turn) Printed(name string) *pb.CardInfo {
	for _, info := range t.Game.GetCards() {
		if info.Name == name {
			return info
		}
	}
	return nil
}

// Rollout has the server play count random games after each of the moves, each in a new deal of all that the seat
// cannot know. It needs Match.Search. The seat's clock runs meanwhile.
func (t *Turn) Rollout(ctx context.Context, moves []*Move, count int) ([]*pb.Outcome, error) {
	request := &pb.RolloutRequest{Token: t.link.config.Token, Count: uint32(count), Seed: t.Rand.Uint64()}
	for _, move := range moves {
		request.FirstMoves = append(request.FirstMoves, sendable(move))
	}
	response, err := call(ctx, t.link, func(ctx context.Context, conn *grpc.ClientConn) (*pb.RolloutResponse, error) {
		return pb.NewSearchServiceClient(conn).Rollout(ctx, request)
	})
	return response.GetOutcomes(), err
}

package referee

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"

	"google.golang.org/grpc"

	pb "referee/refereev1"
)

// A Seat is one place at one match, for a program that wants to drive the loop itself: Next, then Submit.
// It reconnects by itself. It is not safe for concurrent use.
type Seat struct {
	link    link
	stream  *stream
	retries backoff
	witness *witness
	file    *seatFile
	dice    *rand.Rand

	commitment string
	game       *pb.Game
	match      *pb.Match
	number     int
	cursor     uint32
	view       *pb.View
	clocks     []*pb.SeatClock
	events     []*pb.Event
	decision   *pb.Decision
	// pending has been sent, and is sent again on each new stream until its verdict comes.
	pending *pb.Submission
	verdict *pb.Verdict
	outcome *Outcome
	// broken is the error after which the seat cannot go on.
	broken error
}

// An Outcome is how a match ended for one seat.
type Outcome struct {
	Seat   int
	Result *pb.Result
	// View is the last table. It is nil if the match ended before the deal.
	View *pb.View
	// Receipt is the JSON that `referee audit --receipt` takes.
	Receipt string
	// SharedSeed is true if this seat's entropy went into the deal. It is false in a match with a fixed seed,
	// and if someone took the seat before, with other entropy or none.
	SharedSeed bool
}

// Won reports whether the seat is among the winners.
func (o *Outcome) Won() bool {
	for _, winner := range o.Result.GetWinners() {
		if int(winner) == o.Seat {
			return true
		}
	}
	return false
}

// Join takes the seat that the token names. Close it when done.
func Join(ctx context.Context, config Config) (*Seat, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	config.Patience = cmp.Or(config.Patience, defaultPatience)
	seed := rand.Uint64()
	if config.Seed != nil {
		seed = *config.Seed
	}
	s := &Seat{
		link: link{config: config},
		dice: rand.New(rand.NewPCG(seed, 0)),
	}
	// Asked first, since no clock runs until the seat is taken.
	described, err := call(ctx, &s.link, func(ctx context.Context, conn *grpc.ClientConn) (*pb.DescribeGameResponse, error) {
		request := &pb.DescribeGameRequest{Game: &pb.DescribeGameRequest_Token{Token: config.Token}}
		return pb.NewRefereeServiceClient(conn).DescribeGame(ctx, request)
	})
	if err == nil {
		s.game, s.file = described.Game, openSeatFile(config)
		s.witness = &witness{entropy: s.file.entropy, key: config.ServerKey}
	}
	for err == nil && s.match == nil {
		err = s.advance(ctx)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Next waits until the seat must decide. It gives the same decision again for as long as that is open.
// At the end it returns ErrMatchOver, or a *ProofError if the receipt is false.
func (s *Seat) Next(ctx context.Context) (*Turn, error) {
	for s.broken == nil && s.outcome == nil && (s.decision == nil || s.pending != nil) {
		if err := s.advance(ctx); err != nil {
			return nil, err
		}
	}
	if s.broken != nil {
		return nil, s.broken
	}
	if s.outcome != nil {
		return nil, ErrMatchOver
	}
	turn := &Turn{
		Seat: s.number, Decision: s.decision, View: s.view, Events: s.events, Clocks: s.clocks,
		Game: s.game, Match: s.match, Rand: s.dice, link: &s.link,
	}
	s.events = nil
	return turn, nil
}

// Submit answers a turn, and returns once the move is on the server's disk. A refused move gives a *Refusal.
// However often the connection fails, the move is made at most once. If ctx ends first, it may still be made.
func (s *Seat) Submit(ctx context.Context, turn *Turn, move *Move) error {
	if move == nil {
		return errors.New("no move was given")
	}
	if err := s.settle(ctx); err != nil {
		return err
	}
	s.verdict = nil
	if s.outcome == nil {
		s.pending = &pb.Submission{DecisionId: turn.Decision.GetId(), Move: sendable(move)}
		if turn.Decision.GetId() == s.decision.GetId() {
			s.witness.sending(turn.Decision, move)
		}
		if s.stream != nil {
			s.stream.post(&pb.PlayRequest{Kind: &pb.PlayRequest_Submit{Submit: s.pending}})
		}
		if err := s.settle(ctx); err != nil {
			return err
		}
	}
	switch refusal := s.verdict.GetRefusal(); {
	case s.verdict == nil:
		return &Refusal{Code: "game_over", Message: "The match has ended."}
	case s.verdict.Accepted:
		return nil
	default:
		return &Refusal{Code: refusal.GetCode(), Message: refusal.GetMessage(), Requirement: refusal.GetRequirement()}
	}
}

// Outcome is nil until the match is over.
func (s *Seat) Outcome() *Outcome { return s.outcome }

// Resign gives up the match, and waits for the outcome.
func (s *Seat) Resign(ctx context.Context) error {
	_, err := call(ctx, &s.link, func(ctx context.Context, conn *grpc.ClientConn) (*pb.ResignResponse, error) {
		return pb.NewRefereeServiceClient(conn).Resign(ctx, &pb.ResignRequest{Token: s.link.config.Token})
	})
	for err == nil && s.outcome == nil {
		err = s.advance(ctx)
	}
	return err
}

// Receipt gives the server's signed word for the match so far, checked against all that the seat has been told.
func (s *Seat) Receipt(ctx context.Context) (string, error) {
	response, err := call(ctx, &s.link, func(ctx context.Context, conn *grpc.ClientConn) (*pb.GetReceiptResponse, error) {
		return pb.NewRefereeServiceClient(conn).GetReceipt(ctx, &pb.GetReceiptRequest{Token: s.link.config.Token})
	})
	if err != nil {
		return "", err
	}
	document := response.GetReceipt().GetJson()
	said, err := s.witness.open(document)
	if err == nil && said.Events > s.cursor && s.outcome == nil {
		// The server is holding events back until the next decision. A new stream's snapshot brings them.
		s.hangUp()
		for err == nil && said.Events > s.cursor && s.outcome == nil {
			err = s.advance(ctx)
		}
	}
	if err != nil {
		return document, err
	}
	return document, s.witness.agrees(said)
}

// Conn is the connection in use, for the generated clients of package refereev1. Ask again after a failure.
func (s *Seat) Conn() (grpc.ClientConnInterface, error) { return s.link.connection() }

// Close hangs up. The seat stays taken, and its clock runs on.
func (s *Seat) Close() {
	s.hangUp()
	s.link.close()
}

func (s *Seat) hangUp() {
	if s.stream != nil {
		s.stream.close()
		s.stream = nil
	}
}

// settle waits until no move is awaiting its verdict.
func (s *Seat) settle(ctx context.Context) error {
	for s.pending != nil {
		if err := s.advance(ctx); err != nil {
			return err
		}
	}
	return s.broken
}

// advance takes in one response, on a new stream if need be.
func (s *Seat) advance(ctx context.Context) error {
	for s.broken == nil {
		if s.stream == nil {
			if err := s.connect(); err != nil {
				return err
			}
		}
		response, err := s.stream.exchange(ctx)
		if err == nil {
			s.broken = s.take(response)
			// A server that greets each stream and then fails on the move or the reveal is making no progress.
			if s.pending == nil && !response.Update.GetRevealDue() {
				s.retries = backoff{}
			}
			break
		}
		conn := s.stream.conn
		s.hangUp()
		if err := s.retries.wait(ctx, &s.link, err); err != nil {
			s.retries = backoff{}
			return err
		}
		s.link.abandon(conn)
	}
	return s.broken
}

func (s *Seat) connect() error {
	conn, err := s.link.connection()
	if err != nil {
		return err
	}
	s.stream = newStream(conn, &pb.Join{
		Token: s.link.config.Token, Cursor: s.cursor, EntropyHash: s.witness.entropyHash(),
		Differences: true, OnlyWhenAsked: true,
	})
	s.decision = nil // The snapshot repeats it if it is still open.
	if s.pending != nil {
		s.stream.post(&pb.PlayRequest{Kind: &pb.PlayRequest_Submit{Submit: s.pending}})
	}
	return nil
}

func (s *Seat) take(response *pb.PlayResponse) error {
	if verdict := response.Verdict; verdict != nil && s.pending != nil && verdict.DecisionId == s.pending.DecisionId {
		s.pending, s.verdict = nil, verdict
		closed := verdict.Accepted || (&Refusal{Code: verdict.Refusal.GetCode()}).TooLate()
		if closed && s.decision.GetId() == verdict.DecisionId {
			s.decision = nil
		}
		if err := s.witness.judged(verdict); err != nil {
			return err
		}
	}
	update := response.Update
	if update == nil {
		return nil
	}
	if err := s.witness.see(update); err != nil {
		return err
	}
	s.commitment = cmp.Or(update.Commitment.GetJson(), s.commitment)
	if len(update.EntropyHashes) > 0 {
		if err := s.file.holdTo(s.commitment, update.EntropyHashes); err != nil {
			return err
		}
	}
	s.cursor, s.clocks = update.Cursor, update.Clocks
	s.number = s.witness.seat
	s.match = cmp.Or(update.Match, s.match)
	s.decision = cmp.Or(update.Decision, s.decision)
	s.view = merge(s.view, update.View)
	s.events = append(s.events, update.Events...)
	if update.RevealDue {
		s.stream.post(&pb.PlayRequest{Kind: &pb.PlayRequest_Reveal{Reveal: s.witness.entropy}})
	}
	if update.Result != nil {
		return s.finish(update)
	}
	return nil
}

func (s *Seat) finish(update *pb.Update) error {
	if s.pending != nil && s.witness.echoed() {
		// The move ended the match, and its verdict was lost with a stream.
		s.verdict = &pb.Verdict{Accepted: true}
	}
	s.pending = nil
	s.hangUp()
	s.outcome = &Outcome{
		Seat: s.number, Result: update.Result, View: s.view, Receipt: update.Receipt.GetJson(),
		SharedSeed: s.witness.sharing() && s.view != nil && !s.match.GetFixedSeed(),
	}
	// Written before it is checked: a false receipt is evidence too.
	var unwritten error
	if file := s.link.config.ReceiptFile; file != "" {
		if err := os.WriteFile(file, []byte(s.outcome.Receipt), 0o644); err != nil {
			unwritten = fmt.Errorf("cannot keep the receipt: %w", err)
		}
	}
	if keep := s.link.config.OnReceipt; keep != nil {
		unwritten = errors.Join(unwritten, keep(s.outcome.Receipt))
	}
	err := s.witness.checkFinal(s.outcome.Receipt)
	if err == nil {
		s.file.remove()
	}
	return errors.Join(err, unwritten)
}

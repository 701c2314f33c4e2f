package referee

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "referee/refereev1"
)

const (
	// mostStarts is how often a bot that fails is started in one match, before the match is left to its clock.
	mostStarts   = 3
	restartPause = time.Second
	partingTime  = 5 * time.Second
)

// Enter plays every match that an event gives the entrant, and returns nil when the event has finished.
//
// Each match calls the bot from a goroutine of its own. If the bot fails or panics in one, the others go on.
// A *ProofError ends them all. Heads and receipts go to a file in the folder config.Kept.
func Enter(ctx context.Context, config EventConfig, bot Bot) error {
	if err := config.check(); err != nil {
		return err
	}
	l, _ := newLink(config.Config)
	defer l.close()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	a := &attendance{
		config: config, link: l, bot: bot, stop: stop, playing: map[string]bool{}, results: map[string]*pb.Result{},
	}
	err := a.attend(ctx)
	if err == nil {
		parted := make(chan struct{})
		go func() { a.sittings.Wait(); close(parted) }()
		select {
		case <-parted:
		case <-time.After(partingTime):
		}
	}
	return cmp.Or(context.Cause(ctx), err)
}

// An attendance is an entrant's presence at an event: it hears of each match, has it played, and keeps the evidence.
type attendance struct {
	config   EventConfig
	link     *link
	bot      Bot
	stop     context.CancelCauseFunc
	retries  backoff
	kept     *kept
	name     string
	cursor   uint32
	finished bool
	sittings sync.WaitGroup

	mutex   sync.Mutex
	playing map[string]bool
	// A rated match's result is told at its table and by a head. results holds whichever came first.
	results map[string]*pb.Result
}

func (a *attendance) attend(ctx context.Context) error {
	for {
		conn, err := a.link.connection()
		if err != nil {
			return err
		}
		broke, err := a.listen(ctx, conn)
		if broke == nil {
			return err
		}
		if err := a.retries.wait(ctx, a.link, broke); err != nil {
			return err
		}
		a.link.abandon(conn)
	}
}

// listen follows one stream. It gives why that broke, or else the error to give up with, which is nil at the event's end.
func (a *attendance) listen(ctx context.Context, conn *grpc.ClientConn) (broke, fatal error) {
	streamCtx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	watchdog := time.AfterFunc(silence, hangUp)
	defer watchdog.Stop()
	stream, err := pb.NewEventServiceClient(conn).Attend(streamCtx, &pb.AttendRequest{
		Token: a.config.Token, Cursor: a.cursor, AcceptPractice: a.config.AcceptPractice,
		MatchesAtOnce: uint32(cmp.Or(a.config.MatchesAtOnce, defaultAtOnce)),
	})
	for err == nil {
		var news *pb.AttendResponse
		if news, err = stream.Recv(); err == nil {
			watchdog.Stop()
			if err := a.take(ctx, news); err != nil {
				return nil, err
			}
			a.retries, a.link.reached = backoff{}, true
			watchdog.Reset(silence)
		}
	}
	switch {
	case err != io.EOF:
		return err, nil
	case a.finished:
		return nil, nil
	}
	return status.Error(codes.Unavailable, "the stream ended before the event did"), nil
}

func (a *attendance) take(ctx context.Context, news *pb.AttendResponse) (err error) {
	switch {
	case news.GetEvent() != nil:
		err = a.takeEvent(news)
	case news.Kind != nil && a.kept == nil:
		err = distrust("it told of a match before it told of the event")
	case news.GetAssignment() != nil:
		err = a.takeAssignment(ctx, news.GetAssignment())
	case news.GetReport() != nil:
		err = a.takeReport(ctx, news.GetReport())
	}
	a.cursor = max(a.cursor, news.Cursor)
	return err
}

func (a *attendance) takeEvent(news *pb.AttendResponse) (err error) {
	if a.kept == nil {
		if a.kept, err = openKept(a.config.folder(), news.GetEvent().Id, a.config.ServerKey); err != nil {
			return err
		}
	}
	a.name, a.finished = news.Name, news.GetEvent().Phase == pb.EventPhase_EVENT_PHASE_FINISHED
	a.link.config.Patience = cmp.Or(a.config.Patience, math.MaxInt64)
	_, _, err = a.kept.addHead(news.Head.GetJson())
	return err
}

func (a *attendance) takeAssignment(ctx context.Context, assignment *pb.Assignment) error {
	if !assignment.Practice {
		if err := a.keepPairing(assignment); err != nil {
			return err
		}
	} else if !a.config.AcceptPractice {
		return nil // Another program of this entrant's asked for it, and plays it.
	}
	config := a.link.config
	config.Token, config.ReceiptFile, config.Entropy = assignment.SeatToken, "", nil
	config.OnReceipt = func(text string) error { return a.keepReceipt(assignment, text) }
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if !a.playing[assignment.MatchId] {
		a.playing[assignment.MatchId] = true
		a.sittings.Go(func() {
			if err := a.sit(ctx, config, assignment); err != nil {
				a.stop(err)
			}
			a.mutex.Lock()
			defer a.mutex.Unlock()
			delete(a.playing, assignment.MatchId)
		})
	}
	return nil
}

func (a *attendance) takeReport(ctx context.Context, report *pb.MatchReport) error {
	assignment, result := report.Assignment, report.Result
	said, isNew, err := a.kept.addHead(report.Head.GetJson())
	if err != nil {
		return err
	}
	signed := &pb.Result{Winners: said.Winners, Reason: said.Reason, Payoffs: said.Payoffs}
	if said.Type != "result" || said.Match != assignment.GetMatchId() || !sameResult(signed, result) {
		return distrust("a head has another result for the match %q than this entrant was told", assignment.GetMatchId())
	}
	if err := errors.Join(a.keepPairing(assignment), a.compare(said.Match, signed)); err != nil {
		return err
	}
	if !a.kept.hasFinalReceipt(said.Match, int(assignment.GetSeat())) {
		reply, err := call(ctx, a.link, func(ctx context.Context, conn *grpc.ClientConn) (*pb.GetReceiptResponse, error) {
			return pb.NewRefereeServiceClient(conn).GetReceipt(ctx, &pb.GetReceiptRequest{Token: assignment.GetSeatToken()})
		})
		if isRefused := err != nil && isFinal(err); isRefused {
			a.complain(said.Match, fmt.Errorf("there is no receipt: %w", err))
		} else if err != nil {
			return err
		} else if err := a.keepReceipt(assignment, reply.Receipt.GetJson()); err != nil {
			return err
		}
	}
	if isNew {
		a.tell(Report{assignment, result})
	}
	return nil
}

func (a *attendance) keepPairing(assignment *pb.Assignment) error {
	said, _, err := a.kept.addHead(assignment.GetHead().GetJson())
	if err != nil {
		return err
	}
	var seats []string
	if seat := int(assignment.GetSeat()); said.Type != "pairing" || said.Match != assignment.GetMatchId() ||
		json.Unmarshal(said.Seats, &seats) != nil || !slices.Equal(seats, assignment.GetPlayers()) ||
		seat >= len(seats) || seats[seat] != a.name {
		return distrust("its head does not announce this entrant's seat in the match %q", assignment.GetMatchId())
	}
	return nil
}

func (a *attendance) keepReceipt(assignment *pb.Assignment, text string) error {
	if _, err := a.kept.add(text); err != nil {
		return err
	}
	var signed struct{ Receipt receipt }
	if json.Unmarshal([]byte(text), &signed) != nil ||
		signed.Receipt.Match != assignment.GetMatchId() || signed.Receipt.Seat != int(assignment.GetSeat()) {
		return distrust("the receipt is not for seat %d of the match %q", assignment.GetSeat(), assignment.GetMatchId())
	}
	return nil
}

// sit plays one match. A fault in it must not cost the others, so only what spoils them all is returned.
func (a *attendance) sit(ctx context.Context, config Config, assignment *pb.Assignment) error {
	for range mostStarts {
		outcome, err := Play(ctx, config, recovering(a.bot))
		_, isFalse := errors.AsType[*ProofError](err)
		switch {
		case isFalse || errors.Is(err, errNotKept):
			return err
		case err == nil && assignment.Practice:
			a.tell(Report{assignment, outcome.Result})
			return nil
		case err == nil:
			return a.compare(assignment.MatchId, outcome.Result)
		case ctx.Err() != nil:
			return nil
		}
		a.complain(assignment.MatchId, err)
		time.Sleep(restartPause)
	}
	return nil
}

func recovering(bot Bot) Bot {
	return func(ctx context.Context, turn *Turn) (move *Move, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		return bot(ctx, turn)
	}
}

func (a *attendance) compare(match string, result *pb.Result) error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.results[match] = cmp.Or(a.results[match], result)
	if !sameResult(a.results[match], result) {
		return distrust("the ledger has another result for the match %q than its table was told", match)
	}
	return nil
}

func sameResult(one, other *pb.Result) bool {
	return slices.Equal(one.GetWinners(), other.GetWinners()) && one.GetReason() == other.GetReason() &&
		slices.Equal(one.GetPayoffs(), other.GetPayoffs())
}

func (a *attendance) tell(report Report) {
	if a.config.OnReport != nil {
		a.mutex.Lock()
		defer a.mutex.Unlock()
		a.config.OnReport(report)
	}
}

func (a *attendance) complain(match string, err error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.config.OnError != nil {
		a.config.OnError(match, err)
	} else {
		fmt.Fprintf(os.Stderr, "in the match %q: %v\n", match, err)
	}
}

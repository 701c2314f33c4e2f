package referee

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/grpc"

	pb "referee/refereev1"
)

const (
	defaultAtOnce = 4
	mostAtOnce    = 1000
)

var keyList = regexp.MustCompile(`^[[:xdigit:]]{64}(\s*,\s*[[:xdigit:]]{64})*$`)

// EventConfig says how to take part in an event. Its Token is the entrant's. Its ReceiptFile, OnReceipt and Entropy
// belong to a single match, and are not used. With no Patience, a server that has answered is waited for without end.
type EventConfig struct {
	Config
	// Kept is the folder for heads and receipts. The default is "kept".
	Kept string
	// MatchesAtOnce is how many rated matches the bot plays at once, as far as the event allows. The default is 4.
	MatchesAtOnce int
	// AcceptPractice lets other entrants practise against this bot.
	AcceptPractice bool
	// OnReport, if set, is told how each match ended, one call at a time.
	OnReport func(Report)
	// OnError is told when the bot fails in one match. The default prints to standard error.
	OnError func(matchID string, err error)
}

// A Report says how one of an entrant's matches ended.
type Report struct {
	Assignment *pb.Assignment
	Result     *pb.Result
}

func (r Report) String() string {
	kind, seat := "Match", int(r.Assignment.GetSeat())
	if r.Assignment.GetPractice() {
		kind = "Practice"
	}
	var others []string
	for i, name := range r.Assignment.GetPlayers() {
		if i != seat {
			others = append(others, strconv.Quote(name))
		}
	}
	return fmt.Sprintf("%s %q against %s: %s, %q",
		kind, r.Assignment.GetMatchId(), strings.Join(others, ", "), verb(seat, r.Result), r.Result.GetReason())
}

// EventConfigFromEnv reads the variables of ConfigFromEnv, and also REFEREE_KEPT, REFEREE_MATCHES_AT_ONCE and
// REFEREE_SERVER_KEY.
func EventConfigFromEnv() (EventConfig, error) {
	seat, err := ConfigFromEnv()
	if err != nil {
		return EventConfig{}, err
	}
	config := EventConfig{Config: seat, Kept: os.Getenv("REFEREE_KEPT")}
	config.ServerKey = strings.TrimSpace(os.Getenv("REFEREE_SERVER_KEY"))
	if config.ServerKey != "" && !keyList.MatchString(config.ServerKey) {
		return EventConfig{}, errors.New("REFEREE_SERVER_KEY must be a key of 64 hexadecimal digits, or several with commas")
	}
	if text := strings.TrimSpace(os.Getenv("REFEREE_MATCHES_AT_ONCE")); text != "" {
		if config.MatchesAtOnce, _ = strconv.Atoi(text); config.MatchesAtOnce < 1 || config.MatchesAtOnce > mostAtOnce {
			return EventConfig{}, fmt.Errorf("REFEREE_MATCHES_AT_ONCE must be from 1 to %d, not %.50q", mostAtOnce, text)
		}
	}
	return config, nil
}

func (c EventConfig) check() error {
	if c.MatchesAtOnce < 0 || c.MatchesAtOnce > mostAtOnce {
		return fmt.Errorf("MatchesAtOnce must be from 1 to %d", mostAtOnce)
	}
	return c.Config.check()
}

func (c EventConfig) folder() string { return cmp.Or(c.Kept, "kept") }

// MainEvent is the whole of an entrant's program: it plays every match of the event that the environment names, and
// prints how each ended. On a failure it ends the process, with status 2 for wrong settings and 1 for anything else.
func MainEvent(bot Bot) {
	config, err := EventConfigFromEnv()
	if err == nil {
		err = config.check()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	config.OnReport = func(report Report) { fmt.Println(report) }
	if err := Enter(context.Background(), config, bot); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// SignUp trades the invitation in config.Token for the entrant's token. Save it: it is given only once.
func SignUp(ctx context.Context, config EventConfig, name string) (string, error) {
	l, err := newLink(config.Config)
	if err != nil {
		return "", err
	}
	defer l.close()
	about, err := call(ctx, l, func(ctx context.Context, conn *grpc.ClientConn) (*pb.GetEventResponse, error) {
		request := &pb.GetEventRequest{Event: &pb.GetEventRequest_Token{Token: config.Token}}
		return pb.NewEventServiceClient(conn).GetEvent(ctx, request)
	})
	if err != nil {
		return "", err
	}
	// The file is opened first, so that a folder that cannot be written does not cost the invitation.
	file, err := openKept(config.folder(), about.Event.GetId(), config.ServerKey)
	if err != nil {
		return "", err
	}
	request := &pb.SignUpRequest{Token: config.Token, Name: strings.ToValidUTF8(name, "?"), RequestId: rand.Text()}
	reply, err := call(ctx, l, func(ctx context.Context, conn *grpc.ClientConn) (*pb.SignUpResponse, error) {
		return pb.NewEventServiceClient(conn).SignUp(ctx, request)
	})
	if err != nil {
		return "", err
	}
	said, _, err := file.addHead(reply.Head.GetJson())
	if err == nil && (said.Type != "join" || said.Name != reply.Name) {
		err = distrust("its head does not admit %q", reply.Name)
	}
	return reply.Token, err
}

// PracticeSeat asks for an unrated match with the entrant's token, and gives the settings for Play.
// An opponent is "random", "greedy", "mcts" or another entrant's name.
func PracticeSeat(ctx context.Context, config Config, opponents ...string) (Config, error) {
	l, err := newLink(config)
	if err != nil {
		return Config{}, err
	}
	defer l.close()
	request := &pb.PractiseRequest{Token: config.Token, RequestId: rand.Text()}
	for _, name := range opponents {
		opponent := &pb.Opponent{Kind: &pb.Opponent_Entrant{Entrant: strings.ToValidUTF8(name, "?")}}
		if slices.Contains([]string{"random", "greedy", "mcts"}, name) {
			opponent.Kind = &pb.Opponent_Bot{Bot: name}
		}
		request.Opponents = append(request.Opponents, opponent)
	}
	reply, err := call(ctx, l, func(ctx context.Context, conn *grpc.ClientConn) (*pb.PractiseResponse, error) {
		return pb.NewEventServiceClient(conn).Practise(ctx, request)
	})
	if err != nil {
		return Config{}, err
	}
	config.Token = reply.Assignment.GetSeatToken()
	return config, nil
}

func newLink(config Config) (*link, error) {
	config.Patience = cmp.Or(config.Patience, defaultPatience)
	return &link{config: config}, config.check()
}

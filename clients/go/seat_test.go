package referee

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "referee/refereev1"
)

// The conformance suite covers whole matches and faults. These tests cover what a bot command does not show.

type server struct {
	pb.RefereeServiceClient
	address string
}

// serve starts the program that $REFEREE names.
func serve(t *testing.T) server {
	program := os.Getenv("REFEREE")
	if program == "" {
		t.Skip("set REFEREE to the referee program, as clients/check.sh does")
	}
	folder := t.TempDir()
	t.Setenv("XDG_STATE_HOME", folder)
	command := exec.Command(program, "serve", "--listen", "127.0.0.1:0", "--stop-with-stdin", "--search",
		"--db", folder+"/db", "--key-file", folder+"/key")
	stdin, stdout := must(command.StdinPipe()), must(command.StdoutPipe())
	check(t, command.Start())
	t.Cleanup(func() { stdin.Close(); command.Wait() })
	line, err := bufio.NewReader(stdout).ReadString('\n')
	check(t, err)
	address := strings.TrimSpace(strings.TrimPrefix(line, "listening on "))
	conn := must(grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials())))
	t.Cleanup(func() { conn.Close() })
	return server{pb.NewRefereeServiceClient(conn), address}
}

// match makes a match of KN in which seat 1 is played at random, and gives the settings for seat 0.
func (s server) match(t *testing.T) Config {
	created := must(s.CreateMatch(t.Context(), &pb.CreateMatchRequest{
		Rules: &pb.Rules{Bundled: []string{"kn_beta46"}, Options: map[string]string{"turn_limit": "12", "win_sss": "false"}},
	}))
	done := make(chan struct{})
	go func() {
		defer close(done)
		Play(t.Context(), Config{Addresses: []string{s.address}, Token: created.SeatTokens[1]}, atRandom)
	}()
	t.Cleanup(func() { <-done })
	return Config{Addresses: []string{s.address}, Token: created.SeatTokens[0]}
}

func (s server) join(t *testing.T) *Seat {
	seat := must(Join(t.Context(), s.match(t)))
	t.Cleanup(seat.Close)
	return seat
}

func atRandom(_ context.Context, turn *Turn) (*Move, error) { return turn.RandomMove(), nil }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnARealServer(t *testing.T) {
	server := serve(t)

	t.Run("the view that differences build is the server's whole view", func(t *testing.T) {
		config, turns := server.match(t), 0
		outcome := must(Play(t.Context(), config, func(ctx context.Context, turn *Turn) (*Move, error) {
			turns++
			if whole := must(server.GetUpdate(ctx, &pb.GetUpdateRequest{Token: config.Token})).Update.View; !proto.Equal(whole, turn.View) {
				return nil, fmt.Errorf("held %v, not %v", turn.View, whole)
			}
			return turn.RandomMove(), nil
		}))
		if turns < 5 || !outcome.SharedSeed {
			t.Errorf("%d turns, shared seed %v", turns, outcome.SharedSeed)
		}
	})

	t.Run("a refusal is typed and leaves the decision open", func(t *testing.T) {
		seat := server.join(t)
		turn := must(seat.Next(t.Context()))
		refusal, _ := errors.AsType[*Refusal](seat.Submit(t.Context(), turn, Named("end_turn", nil)))
		if refusal == nil || refusal.Code != "not_now" || refusal.Message == "" || refusal.TooLate() {
			t.Fatalf("got %v", refusal)
		}
		if again := must(seat.Next(t.Context())); again.Decision.Id != turn.Decision.Id {
			t.Fatalf("asked for decision %d", again.Decision.Id)
		}
		legal := turn.Decision.Moves[1]
		check(t, seat.Submit(t.Context(), turn, Named(legal.Name, legal.Args)))
		if refusal, _ = errors.AsType[*Refusal](seat.Submit(t.Context(), turn, Pick(0))); refusal == nil || !refusal.TooLate() {
			t.Fatalf("a second answer got %v", refusal)
		}
	})

	t.Run("Play returns the refusal of an illegal move", func(t *testing.T) {
		_, err := Play(t.Context(), server.match(t), func(context.Context, *Turn) (*Move, error) { return Pick(999), nil })
		if refusal, ok := errors.AsType[*Refusal](err); !ok || refusal.Code != "unknown_move" {
			t.Fatalf("got %v", err)
		}
	})

	t.Run("a receipt can be had after every move", func(t *testing.T) {
		seat := server.join(t)
		for range 8 {
			turn := must(seat.Next(t.Context()))
			check(t, seat.Submit(t.Context(), turn, Pick(len(turn.Decision.Moves)-1)))
			if receipt := must(seat.Receipt(t.Context())); !strings.Contains(receipt, `"final":false`) {
				t.Fatalf("got %s", receipt)
			}
		}
	})

	t.Run("a seat that resigns loses", func(t *testing.T) {
		seat := server.join(t)
		turn := must(seat.Next(t.Context()))
		check(t, seat.Resign(t.Context()))
		if outcome := seat.Outcome(); outcome.Won() || outcome.Result.Reason != "resignation" {
			t.Fatalf("got %v", outcome.Result)
		}
		if refusal, _ := errors.AsType[*Refusal](seat.Submit(t.Context(), turn, Pick(0))); refusal == nil || refusal.Code != "game_over" {
			t.Fatalf("a move after the end got %v", refusal)
		}
	})

	t.Run("a process on another machine can finish what another began", func(t *testing.T) {
		config := server.match(t)
		first := must(Join(t.Context(), config))
		turn := must(first.Next(t.Context()))
		check(t, first.Submit(t.Context(), turn, Pick(0)))
		first.Close()
		t.Setenv("XDG_STATE_HOME", t.TempDir())
		if must(Play(t.Context(), config, atRandom)).SharedSeed {
			t.Error("it claims a share of the seed that was another's")
		}
	})

	t.Run("a server with another key than the expected one is refused", func(t *testing.T) {
		config := server.match(t)
		config.ServerKey = strings.Repeat("ab", 32)
		if _, err := Join(t.Context(), config); !errors.As(err, new(*ProofError)) {
			t.Fatalf("got %v", err)
		}
	})

	t.Run("an address that says nothing is passed over", func(t *testing.T) {
		defer func(usual time.Duration) { silence = usual }(silence)
		silence = time.Second
		mute := must(net.Listen("tcp", "127.0.0.1:0"))
		defer mute.Close()
		created := must(server.CreateMatch(t.Context(), &pb.CreateMatchRequest{Rules: &pb.Rules{Bundled: []string{"kuhn_poker"}}}))
		seat := must(Join(t.Context(), Config{Addresses: []string{mute.Addr().String(), server.address}, Token: created.SeatTokens[0]}))
		defer seat.Close()
		// Now the stream itself is sent to the silent address.
		seat.hangUp()
		seat.link.abandon(seat.link.conn)
		check(t, seat.advance(t.Context()))
	})

	t.Run("waiting ends with its context", func(t *testing.T) {
		created := must(server.CreateMatch(t.Context(), &pb.CreateMatchRequest{Rules: &pb.Rules{Bundled: []string{"kuhn_poker"}}}))
		seat := must(Join(t.Context(), Config{Addresses: []string{server.address}, Token: created.SeatTokens[0]}))
		defer seat.Close()
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		if _, err := seat.Next(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("got %v", err)
		}
	})
}

func TestPatienceRunsOutWithAnErrorThatNamesTheAddress(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	address := listener.Addr().String()
	_, err := Join(t.Context(), Config{Addresses: []string{address}, Token: "t", Patience: 200 * time.Millisecond})
	if status.Code(err) != codes.Unavailable || !strings.Contains(err.Error(), "gave up on "+address) {
		t.Fatalf("got %v", err)
	}
}

func TestWrongSettingsAreNamed(t *testing.T) {
	for _, wrong := range []struct{ name, value, want string }{
		{"REFEREE_ADDRESS", " , ", "set REFEREE_ADDRESS"},
		{"REFEREE_ADDRESS", "http://localhost:1", "is not HOST:PORT"},
		{"REFEREE_ADDRESS", "localhost", "is not HOST:PORT"},
		{"REFEREE_TOKEN", "", "set REFEREE_TOKEN"},
		{"REFEREE_BOT_SEED", "x", "whole number"},
		{"REFEREE_TLS_ROOTS", "go.mod", "holds no PEM certificate"},
		{"REFEREE_TLS_ROOTS", "missing.pem", "missing.pem"},
	} {
		t.Run(wrong.want, func(t *testing.T) {
			t.Setenv("REFEREE_ADDRESS", "localhost:1")
			t.Setenv("REFEREE_TOKEN", "t")
			t.Setenv(wrong.name, wrong.value)
			config, err := ConfigFromEnv()
			if err == nil {
				err = config.check()
			}
			if err == nil || !strings.Contains(err.Error(), wrong.want) {
				t.Fatalf("got %v", err)
			}
		})
	}
}

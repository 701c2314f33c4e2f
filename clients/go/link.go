package referee

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
)

const (
	firstPause      = 50 * time.Millisecond
	longestPause    = 2 * time.Second
	defaultPatience = 2 * time.Minute
	largestResponse = 64 << 20
)

// silence is how long a server may say nothing: three missed heartbeats. Tests shorten it.
var silence = 30 * time.Second

// A link is the connection to whichever of a match's servers answers.
type link struct {
	config Config
	next   int
	conn   *grpc.ClientConn
}

func (l *link) connection() (*grpc.ClientConn, error) {
	if l.conn != nil {
		return l.conn, nil
	}
	security := insecure.NewCredentials()
	if l.config.TLS != nil {
		security = credentials.NewTLS(l.config.TLS)
	}
	conn, err := grpc.NewClient("dns:///"+l.config.Addresses[l.next],
		grpc.WithTransportCredentials(security),
		grpc.WithDisableServiceConfig(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(largestResponse)))
	l.conn = conn
	return conn, err
}

// abandon gives up a connection that failed, unless another call has done so already. A new one is needed even for
// the same address: gRPC would hold on to a connection that died silently, and adds long pauses of its own.
func (l *link) abandon(conn *grpc.ClientConn) {
	if conn != nil && conn == l.conn {
		l.close()
		l.next = (l.next + 1) % len(l.config.Addresses)
	}
}

func (l *link) close() {
	if l.conn != nil {
		l.conn.Close()
		l.conn = nil
	}
}

// A unary is a method of a generated client, as a function of the connection.
type unary[Response any] func(context.Context, *grpc.ClientConn) (Response, error)

// call makes a call that is safe to repeat, until it is answered.
func call[Response any](ctx context.Context, l *link, method unary[Response]) (Response, error) {
	retries := backoff{config: l.config}
	for {
		var none Response
		conn, err := l.connection()
		if err != nil {
			return none, err
		}
		attempt, cancel := context.WithTimeout(ctx, silence)
		response, err := method(attempt, conn)
		cancel()
		if err == nil {
			return response, nil
		}
		if err := retries.wait(ctx, err); err != nil {
			return none, err
		}
		l.abandon(conn)
	}
}

// A backoff paces one run of failures.
type backoff struct {
	config    Config
	since     time.Time
	pause     time.Duration
	untrusted int
}

func (b *backoff) reset() { *b = backoff{config: b.config} }

// wait pauses before another attempt, or returns the error to give up with.
func (b *backoff) wait(ctx context.Context, failure error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	switch status.Code(failure) {
	case codes.Unavailable, codes.DeadlineExceeded, codes.Canceled, codes.ResourceExhausted, codes.Internal:
	default:
		return failure
	}
	// gRPC reports a bad certificate as UNAVAILABLE, and keeps only the text of the cause. Waiting will not mend it.
	if !strings.Contains(failure.Error(), "tls: failed to verify certificate") {
		b.untrusted = 0
	} else if b.untrusted++; b.untrusted >= len(b.config.Addresses) {
		return failure
	}
	if b.since.IsZero() {
		b.since = time.Now()
	}
	if time.Since(b.since) >= b.config.Patience {
		return fmt.Errorf("gave up on %s after %s: %w", strings.Join(b.config.Addresses, ", "), b.config.Patience, failure)
	}
	b.pause = min(max(2*b.pause, firstPause), longestPause)
	// The jitter keeps the seats of a restarted server from all coming back at once.
	select {
	case <-time.After(b.pause/2 + rand.N(b.pause/2)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

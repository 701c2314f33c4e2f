package referee

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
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
	probeTime       = time.Second
	largestResponse = 64 << 20
)

// silence is how long a server may say nothing: three missed heartbeats. Tests shorten it.
var silence = 30 * time.Second

// A link is the connection to whichever of a match's servers answers.
type link struct {
	config  Config
	next    int
	conn    *grpc.ClientConn
	reached bool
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
	var retries backoff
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
			l.reached = true
			return response, nil
		}
		if err := retries.wait(ctx, l, err); err != nil {
			return none, err
		}
		l.abandon(conn)
	}
}

// tlsMistake says why the address in use can never work, if TLS is the cause. Once a server has answered, the settings
// are right, and a bad certificate is trouble that may pass.
func (l *link) tlsMistake(ctx context.Context, failure error) string {
	// gRPC reports a failed handshake as UNAVAILABLE, and keeps only the text of the cause.
	switch text := failure.Error(); {
	case l.reached || status.Code(failure) != codes.Unavailable:
	case strings.Contains(text, "tls: failed to verify certificate"):
		return "its certificate is not trusted"
	case strings.Contains(text, "does not look like a TLS handshake"):
		return "it does not use TLS, and TLS roots were given"
	case l.config.TLS == nil && offersCertificate(ctx, l.config.Addresses[l.next]):
		return "it uses TLS, and no TLS roots were given"
	}
	return ""
}

// offersCertificate tries a handshake. Nothing else tells a TLS server, which hangs up on plain text without a word,
// from one that is down.
func offersCertificate(ctx context.Context, address string) bool {
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: probeTime}, Config: &tls.Config{RootCAs: x509.NewCertPool()}}
	// With no roots it cannot succeed.
	_, err := dialer.DialContext(ctx, "tcp", address)
	_, offered := errors.AsType[*tls.CertificateVerificationError](err)
	return offered
}

// isFinal reports that the request is wrong. Any other failure is trouble that may pass.
func isFinal(failure error) bool {
	switch status.Code(failure) {
	case codes.InvalidArgument, codes.NotFound, codes.AlreadyExists, codes.PermissionDenied, codes.FailedPrecondition,
		codes.OutOfRange, codes.Unimplemented, codes.Unauthenticated:
		return true
	}
	// Waiting does not lift these limits soon, or at all.
	return strings.Contains(failure.Error(), "larger than max") || strings.Contains(failure.Error(), "the limit `practices_")
}

// A backoff paces one run of failures.
type backoff struct {
	since    time.Time
	pause    time.Duration
	mistakes int
}

// wait pauses before another attempt, or returns the error to give up with.
func (b *backoff) wait(ctx context.Context, l *link, failure error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if isFinal(failure) {
		return failure
	}
	addresses := strings.Join(l.config.Addresses, ", ")
	if mistake := l.tlsMistake(ctx, failure); mistake == "" {
		b.mistakes = 0
	} else if b.mistakes++; b.mistakes >= len(l.config.Addresses) {
		return fmt.Errorf("cannot reach %s: %s: %w", addresses, mistake, failure)
	}
	if b.since.IsZero() {
		b.since = time.Now()
	}
	if time.Since(b.since) >= l.config.Patience {
		return fmt.Errorf("gave up on %s after %s: %w", addresses, l.config.Patience, failure)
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

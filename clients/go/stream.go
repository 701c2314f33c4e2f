package referee

import (
	"context"
	"errors"
	"io"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "referee/refereev1"
)

// A stream is one Play call. It outlives the contexts of the calls that read from it.
type stream struct {
	conn   *grpc.ClientConn
	ctx    context.Context
	close  context.CancelFunc
	play   grpc.BidiStreamingClient[pb.PlayRequest, pb.PlayResponse]
	outbox []*pb.PlayRequest
}

func newStream(conn *grpc.ClientConn, join *pb.Join) *stream {
	s := &stream{conn: conn}
	s.ctx, s.close = context.WithCancel(context.Background())
	s.post(&pb.PlayRequest{Kind: &pb.PlayRequest_Join{Join: join}})
	return s
}

// post queues a request for the next exchange, so that every failure shows in one place.
func (s *stream) post(request *pb.PlayRequest) { s.outbox = append(s.outbox, request) }

// exchange sends what was posted and waits for one response. After an error the stream is dead.
func (s *stream) exchange(ctx context.Context) (*pb.PlayResponse, error) {
	defer context.AfterFunc(ctx, s.close)()
	watchdog := time.AfterFunc(silence, s.close)
	response, err := s.sendAndReceive()
	switch inTime := watchdog.Stop(); {
	case err != nil && !inTime:
		return nil, status.Errorf(codes.Unavailable, "the server said nothing for %s", silence)
	case errors.Is(err, io.EOF):
		return nil, status.Error(codes.Unavailable, "the stream ended without a result")
	}
	return response, err
}

func (s *stream) sendAndReceive() (_ *pb.PlayResponse, err error) {
	if s.play == nil {
		if s.play, err = pb.NewRefereeServiceClient(s.conn).Play(s.ctx); err != nil {
			return nil, err
		}
	}
	for _, request := range s.outbox {
		// Recv gives the cause of a failed send, after any responses that had already come.
		if s.play.Send(request) != nil {
			break
		}
	}
	s.outbox = nil
	return s.play.Recv()
}

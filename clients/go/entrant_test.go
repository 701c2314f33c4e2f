package referee

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	pb "referee/refereev1"
)

func TestAnEntrantSignsUpAndPractisesUpToTheLimit(t *testing.T) {
	address := serve(t).address
	conn := must(grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials())))
	defer conn.Close()
	events := pb.NewEventServiceClient(conn)
	terms := &pb.EventTerms{Rules: &pb.Rules{Bundled: []string{"kuhn_poker"}}, Form: pb.EventForm_EVENT_FORM_LADDER}
	id := must(events.OpenEvent(t.Context(), &pb.OpenEventRequest{Terms: terms})).Event.Id
	invitation := must(events.Invite(t.Context(), &pb.InviteRequest{EventId: id})).Invitations[0]

	config := EventConfig{Config: Config{Addresses: []string{address}, Token: invitation}, Kept: t.TempDir()}
	config.Token = must(SignUp(t.Context(), config, "gopher"))
	if kept := string(must(os.ReadFile(filepath.Join(config.Kept, id+".jsonl")))); !strings.Contains(kept, `"gopher"`) {
		t.Errorf("the head of the sign-up was not kept: %q", kept)
	}
	outcome := must(Play(t.Context(), must(PracticeSeat(t.Context(), config.Config, "greedy")), atRandom))
	if len(outcome.Result.Winners) != 1 {
		t.Errorf("the practice match ended with %v", outcome.Result)
	}
	if _, err := PracticeSeat(t.Context(), config.Config, "nobody"); status.Code(err) != codes.NotFound {
		t.Errorf("an unknown opponent gave %v", err)
	}
	must(PracticeSeat(t.Context(), config.Config))
	must(PracticeSeat(t.Context(), config.Config))
	if _, err := PracticeSeat(t.Context(), config.Config); status.Code(err) != codes.ResourceExhausted {
		t.Errorf("a third open practice match gave %v", err)
	}
}

package referee

import (
	"testing"

	"google.golang.org/protobuf/proto"

	pb "referee/refereev1"
)

func TestAPartialViewReplacesTheEffectsAndKeepsTheZones(t *testing.T) {
	zones, effects := []*pb.Zone{{Name: "deck", Count: 3}}, []*pb.Effect{{Text: "power +1"}}
	held := &pb.View{Zones: zones, Pending: []*pb.Effect{{Text: "draw"}}}
	got := merge(held, &pb.View{Partial: true, Effects: effects, Out: []uint32{2}})
	if want := (&pb.View{Zones: zones, Effects: effects, Out: []uint32{2}}); !proto.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

package referee

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	pb "referee/refereev1"
)

// merge applies a view that may be partial. It leaves both as they are, so a bot may keep an earlier Turn.
func merge(held, told *pb.View) *pb.View {
	if told == nil {
		return held
	}
	if !told.Partial {
		return told
	}
	// Every field but these comes whole.
	view := proto.CloneOf(told)
	view.Partial, view.Values = false, overlay(held.GetValues(), told.Values)
	view.Seats, view.Zones = slices.Clone(held.GetSeats()), slices.Clone(held.GetZones())
	for i, seat := range told.Seats {
		if i == len(view.Seats) {
			view.Seats = append(view.Seats, nil)
		}
		view.Seats[i] = &pb.SeatView{Values: overlay(view.Seats[i].GetValues(), seat.Values)}
	}
	for _, zone := range told.Zones {
		if i := findZone(view.Zones, zone.Name, owner(zone)); i >= 0 {
			view.Zones[i] = zone
		} else {
			view.Zones = append(view.Zones, zone)
		}
	}
	return view
}

func overlay(held, told map[string]*pb.Value) map[string]*pb.Value {
	values := make(map[string]*pb.Value, len(held))
	maps.Copy(values, held)
	maps.Copy(values, told)
	return values
}

func owner(zone *pb.Zone) int {
	if zone.Seat == nil {
		return Table
	}
	return int(*zone.Seat)
}

func findZone(zones []*pb.Zone, name string, seat int) int {
	return slices.IndexFunc(zones, func(zone *pb.Zone) bool { return zone.Name == name && owner(zone) == seat })
}

func findCard(zones []*pb.Zone, handle uint32) *pb.Card {
	for _, zone := range zones {
		for _, card := range zone.Cards {
			if card.Handle == handle {
				return card
			}
			if inner := findCard(card.Zones, handle); inner != nil {
				return inner
			}
		}
	}
	return nil
}

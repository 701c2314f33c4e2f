package referee

import (
	"maps"
	"slices"

	pb "referee/refereev1"
)

// An echo pairs the last move that a seat sent with the event that tells of it. A receipt covers only events, so
// without this a server could play another move for the seat and sign for that one.
type echo struct {
	decision uint32
	name     string
	args     map[string]*pb.Value
	// unordered names a list argument that the server may sort.
	unordered string
	accepted  bool
	timedOut  bool
	heard     *pb.Event
}

func (e *echo) expect(decision *pb.Decision, move *pb.Move) {
	*e = echo{decision: decision.Id, name: move.GetName(), args: move.Args}
	for i, legal := range decision.Moves {
		_, byIndex := move.Kind.(*pb.Move_Index)
		if byIndex && i == int(move.GetIndex()) {
			e.name, e.args = legal.Name, spellOut(legal, move.Picks)
		}
		if choice := legal.Choice; legal.Name == e.name && choice != nil && !choice.Ordered {
			e.unordered = choice.Param
		}
	}
}

func spellOut(legal *pb.LegalMove, picks []uint32) map[string]*pb.Value {
	args := map[string]*pb.Value{}
	maps.Copy(args, legal.Args)
	if choice := legal.Choice; choice != nil {
		list := &pb.ValueList{}
		for _, pick := range picks {
			if int(pick) < len(choice.Candidates) {
				list.Items = append(list.Items, choice.Candidates[pick])
			}
		}
		args[choice.Param] = &pb.Value{Kind: &pb.Value_List{List: list}}
	}
	return args
}

func (e *echo) hear(event *pb.Event, seat int) {
	if whose, ok := event.Fields["seat"]; !ok || whose.GetNumber() != int64(seat) || e.heard != nil {
		return
	}
	switch event.Type {
	case "timeout":
		e.timedOut = true
	case "move":
		e.heard = event
	}
}

func (e *echo) matches() bool {
	if e.heard == nil || e.timedOut || e.heard.Fields["move"].GetText() != e.name || len(e.heard.Args) != len(e.args) {
		return false
	}
	for param, sent := range e.args {
		sorted := param == e.unordered
		if !slices.Equal(identities(sent, sorted), identities(e.heard.Args[param], sorted)) {
			return false
		}
	}
	return true
}

func (e *echo) check() error {
	if e.accepted && e.heard != nil && !e.matches() {
		return distrust("it accepted the move %q for decision %d, but played another: %q", e.name, e.decision, e.heard.Text)
	}
	return nil
}

// identities spells a value so that a card is known by its handle alone, since its name is optional in a move.
func identities(value *pb.Value, sorted bool) []string {
	if card := value.GetCard(); card != nil {
		return []string{string(canonical(map[string]any{"handle": card.Handle}))}
	}
	if value.GetList() == nil {
		return []string{string(canonical(valueJSON(value)))}
	}
	var items []string
	for _, item := range value.GetList().Items {
		items = append(items, identities(item, false)...)
	}
	if sorted {
		slices.Sort(items)
	}
	return items
}

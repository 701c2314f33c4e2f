package referee

import (
	"encoding/json"

	"github.com/gowebpki/jcs"

	pb "referee/refereev1"
)

// canonical gives the RFC 8785 form of what eventJSON or valueJSON made.
func canonical(value any) []byte {
	// Neither step can fail on such values. The list lets a bare number or string through the transform.
	text, _ := json.Marshal([]any{value})
	text, err := jcs.Transform(text)
	if err != nil {
		panic(err)
	}
	return text[1 : len(text)-1]
}

// eventJSON is an event as the running hash covers it.
func eventJSON(event *pb.Event) map[string]any {
	object := valuesJSON(event.Fields)
	if _, ok := event.Fields["move"]; ok {
		object["args"] = valuesJSON(event.Args)
	}
	object["type"] = event.Type
	return object
}

func valuesJSON(values map[string]*pb.Value) map[string]any {
	object := make(map[string]any, len(values))
	for name, value := range values {
		object[name] = valueJSON(value)
	}
	return object
}

func valueJSON(value *pb.Value) any {
	switch kind := value.GetKind().(type) {
	case *pb.Value_Flag:
		return kind.Flag
	case *pb.Value_Number:
		return kind.Number
	case *pb.Value_Text:
		return kind.Text
	case *pb.Value_List:
		items := []any{}
		for _, item := range kind.List.GetItems() {
			items = append(items, valueJSON(item))
		}
		return items
	case *pb.Value_Card:
		card := map[string]any{"handle": kind.Card.GetHandle()}
		if name := kind.Card.GetName(); name != "" {
			card["name"] = name
		}
		return card
	case *pb.Value_CardName:
		return map[string]any{"name": kind.CardName}
	case *pb.Value_Seat:
		return map[string]any{"seat": kind.Seat}
	case *pb.Value_Zone:
		zone := map[string]any{"zone": kind.Zone.GetName()}
		if kind.Zone.Seat != nil {
			zone["seat"] = *kind.Zone.Seat
		}
		if kind.Zone.Host != nil {
			zone["host"] = *kind.Zone.Host
		}
		return zone
	}
	return nil
}

// KN plays KN by rules of thumb: climb the ranks, arm the strongest character, and attack where a capture is likeliest.
// In any other game it plays at random.
package main

import (
	"context"
	"strings"

	"referee"
	pb "referee/refereev1"
)

func main() {
	referee.Main(func(_ context.Context, turn *referee.Turn) (*referee.Move, error) {
		if turn.Zone("characters", turn.Seat) == nil {
			return turn.RandomMove(), nil
		}
		return turn.Best(table{turn}.score), nil
	})
}

type table struct{ *referee.Turn }

// score is above 0 for a move that is better than passing or ending the phase.
func (t table) score(move *pb.LegalMove) float64 {
	arg := func(param string) *pb.Card { return t.Card(move.Args[param]) }
	card := arg("card")
	switch move.Name {
	case "put_back":
		return -t.worth(card)
	case "promote":
		return 100 + t.number(card, "power")
	case "summon":
		return 60 + t.number(card, "power") + t.number(card, "hp")/4
	case "mimic":
		return 60 + t.number(arg("model"), "power")
	case "attach":
		return t.worth(card) + t.number(arg("host"), "power")
	case "set":
		if t.kind(card) == "Star" {
			return -10 * t.balance(t.ofRank(t.rank(card)))
		}
		return t.worth(card)
	case "hang":
		return 10 * t.balance(t.ofRank(move.Args["rank"].GetText()))
	case "attack":
		return t.blow(t.number(arg("attacker"), "power")+3.5, arg("target"))
	case "godspeed":
		return t.blow(t.number(card, "value"), arg("target"))
	case "activate":
		return t.response(card)
	case "heal":
		if arg("character") == t.Card(t.View.Values["target"]) {
			return 2 + t.number(card, "value")
		}
		return -1
	case "pressure":
		return t.balance(t.ofPower(t.number(card, "power"))) - 0.5
	}
	return 0
}

// worth is how much a card in hand is likely to help.
func (t table) worth(card *pb.Card) float64 {
	switch t.kind(card) {
	case "Character":
		// The low ranks open the ladder.
		if step := strings.Index("EDCBAS", t.rank(card)); step >= 0 {
			return 50 - 8*float64(step)
		}
		return 25
	case "Godspeed", "Equipment":
		return 30 + t.number(card, "value")
	case "Trap", "Event", "Twin":
		return 20
	}
	return 5
}

// blow favours attacks that are expected to capture, and then those that take the largest part of the target's HP.
func (t table) blow(attack float64, target *pb.Card) float64 {
	damage := attack - t.number(target, "power") - 3.5
	hp := max(t.number(target, "hp"), 1)
	if damage >= hp {
		return 200 + t.number(target, "power") - (damage - hp)
	}
	return max(50+50*damage/hp, 1)
}

func (t table) response(card *pb.Card) float64 {
	value := t.number(card, "value")
	switch t.kind(card) {
	case "Bombard":
		return 10*t.balance(t.ofPower(value)) - 1
	case "Lock":
		if t.number(t.Card(t.View.Values["attacker"]), "power") == value {
			return 20
		}
		return -1
	}
	return value
}

// balance counts the enemy's characters that fit, less our own.
func (t table) balance(fits func(*pb.Card) bool) (sum float64) {
	for seat := range t.View.Seats {
		for _, card := range t.Zone("characters", seat).GetCards() {
			if fits(card) && seat == t.Seat {
				sum--
			} else if fits(card) {
				sum++
			}
		}
	}
	return sum
}

func (t table) ofRank(rank string) func(*pb.Card) bool {
	return func(card *pb.Card) bool { return t.rank(card) == rank }
}

func (t table) ofPower(power float64) func(*pb.Card) bool {
	return func(card *pb.Card) bool { return t.number(card, "power") == power }
}

func (t table) kind(card *pb.Card) string { return t.Printed(card.GetName()).GetKind() }

func (t table) rank(card *pb.Card) string {
	return t.Printed(card.GetName()).GetAttributes()["rank"].GetText()
}

// number is a card's present value if it is on the field, or else the printed one.
func (t table) number(card *pb.Card, name string) float64 {
	if value, ok := card.GetValues()[name]; ok {
		return float64(value.GetNumber())
	}
	return float64(t.Printed(card.GetName()).GetAttributes()[name].GetNumber())
}

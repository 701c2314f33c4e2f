package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
)

// tally is the part of a row of the standings that needs no ratings.
type tally struct {
	Name                                string
	Points                              float64
	Wins, Draws, Losses, Forfeits, Byes int
}

func (t *tally) addBye() {
	t.Byes++
	t.Points++
}

// side is the entrants of a team, and all the seats that they hold.
type side struct {
	names         []string
	seats, payoff int64
	out           bool
}

// compare is positive if the side finished ahead of the other.
func (s *side) compare(other *side) int64 {
	if other.out {
		return 1
	}
	return s.payoff*other.seats - other.payoff*s.seats
}

func (l *ledger) count(match *pairing) error {
	result := match.result
	if reason := text(result, "reason"); reason == "aborted" || reason == "abandoned" {
		return nil
	}
	payoffs, forfeits, winners := numbers(result["payoffs"]), numbers(result["forfeits"]), numbers(result["winners"])
	if len(payoffs) != len(match.seats) {
		return errors.New("this result has the wrong number of seats")
	}
	var sides []*side
	for _, team := range l.teams {
		var names []string
		for _, seat := range team {
			names = append(names, match.seats[seat])
		}
		slices.Sort(names)
		names = slices.Compact(names)
		place := slices.IndexFunc(sides, func(s *side) bool { return slices.Equal(s.names, names) })
		if place < 0 {
			place, sides = len(sides), append(sides, &side{names: names})
		}
		for _, seat := range team {
			sides[place].seats++
			sides[place].payoff += int64(payoffs[seat])
			sides[place].out = sides[place].out || slices.Contains(forfeits, seat)
		}
	}
	if len(sides) < 2 {
		return errors.New("this match has no opponents")
	}
	holds := func(name string, seats []int) bool {
		return slices.ContainsFunc(seats, func(seat int) bool {
			return seat >= 0 && seat < len(match.seats) && match.seats[seat] == name
		})
	}
	won, playing := map[string]bool{}, 0
	for _, s := range sides {
		for _, name := range s.names {
			playing++
			if !s.out && holds(name, winners) {
				won[name] = true
			}
		}
	}
	for _, s := range sides {
		for _, name := range s.names {
			t := l.tallies[name]
			t.Points += s.points(sides)
			switch {
			case !s.out && (len(won) == 0 || len(won) == playing):
				t.Draws++
			case won[name]:
				t.Wins++
			default:
				t.Losses++
			}
			if holds(name, forfeits) {
				t.Forfeits++
			}
		}
	}
	return nil
}

func (s *side) points(sides []*side) float64 {
	ahead := 0.0
	for _, other := range sides {
		switch {
		case s.out || other == s:
		case s.compare(other) > 0:
			ahead++
		case s.compare(other) == 0:
			ahead += 0.5
		}
	}
	return ahead / float64(len(sides)-1)
}

// checkStandings holds the text of standings.json against the ledger.
func (l *ledger) checkStandings(data []byte) error {
	var published struct{ Standings []tally }
	if err := json.Unmarshal(data, &published); err != nil {
		return err
	}
	listed := map[string]bool{}
	for place, row := range published.Standings {
		if l.tallies[row.Name] == nil || listed[row.Name] {
			return fmt.Errorf("%q has not joined, or is listed twice", row.Name)
		}
		listed[row.Name] = true
		ours := *l.tallies[row.Name]
		ours.Name = row.Name
		// Points are written to four places.
		if math.Abs(ours.Points-row.Points) < 1e-4 {
			ours.Points = row.Points
		}
		if ours != row {
			return fmt.Errorf("it has %+v, and the ledger gives %+v", row, ours)
		}
		if place > 0 && l.terms["ranking"] == "points" && row.Points > published.Standings[place-1].Points {
			return fmt.Errorf("%q is listed below one with fewer points", row.Name)
		}
	}
	if len(listed) != len(l.tallies) {
		return errors.New("an entrant is missing")
	}
	return nil
}

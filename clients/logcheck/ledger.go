package main

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// head is a line of a ledger whose signature is good.
type head struct {
	entry object
	hash  string
}

func readHead(line object) (head, error) {
	entry, _ := line["entry"].(object)
	body, key := canonical(nil, entry), unhex(entry, "key", ed25519.PublicKeySize)
	message := append([]byte("referee ledger v1:"), body...)
	if key == nil || !ed25519.Verify(key, message, unhex(line, "signature", ed25519.SignatureSize)) {
		return head{}, errors.New("the entry's signature is missing or false")
	}
	return head{entry, hex.EncodeToString(hash(body))}, nil
}

// pairing is an announced match. Its result is nil until it has one.
type pairing struct {
	number int
	seats  []string
	result object
}

// ledger is what has been read of one so far.
type ledger struct {
	terms    object
	teams    [][]int
	hashes   []string
	key      string
	keys     map[string]bool
	trusted  map[string]bool
	vouched  bool
	ended    bool
	builtIn  map[string]bool
	tallies  map[string]*tally
	ids      map[string]bool
	running  map[string]*pairing
	pairings []*pairing
}

func newLedger(trustedKey string) *ledger {
	return &ledger{
		keys: map[string]bool{}, trusted: map[string]bool{strings.ToLower(trustedKey): true},
		builtIn: map[string]bool{}, tallies: map[string]*tally{},
		ids: map[string]bool{}, running: map[string]*pairing{},
	}
}

func (l *ledger) read(_ int, line object) error {
	h, err := readHead(line)
	if err != nil {
		return err
	}
	entry, kind, key := h.entry, text(h.entry, "type"), text(h.entry, "key")
	previous := hex.EncodeToString(make([]byte, sha256.Size))
	if l.terms != nil {
		previous = l.hashes[len(l.hashes)-1]
	}
	switch {
	case entry["number"] != int64(len(l.hashes)+1) || text(entry, "previous") != previous:
		return errors.New("the chain is broken")
	case (kind == "terms") != (l.terms == nil), l.ended && kind != "rounds" && kind != "key":
		return fmt.Errorf("a %q entry cannot come here", kind)
	case l.terms != nil && text(entry, "event") != text(l.terms, "event"):
		return errors.New("this entry is of another event")
	case l.terms != nil && key != l.key && (kind != "key" || key != text(entry, "next_key")):
		return errors.New("this is not the ledger's key")
	}
	l.hashes, l.vouched = append(l.hashes, h.hash), l.trusted[key]
	return l.take(kind, entry)
}

func (l *ledger) take(kind string, entry object) error {
	switch kind {
	case "terms":
		return l.takeTerms(entry)
	case "key":
		l.key = text(entry, "next_key")
		l.keys[l.key], l.trusted[l.key] = true, l.trusted[l.key] || l.vouched
	case "join":
		if name := text(entry, "name"); l.tallies[name] == nil {
			l.tallies[name], l.builtIn[name] = &tally{}, text(entry, "built_in") != ""
		}
	case "round":
		byes, err := l.entrants(entry["byes"])
		for _, name := range byes {
			l.tallies[name].addBye()
		}
		return err
	case "pairing":
		return l.takePairing(entry)
	case "result":
		match := l.running[text(entry, "match")]
		if match == nil {
			return errors.New("this match was never announced, or has ended already")
		}
		delete(l.running, text(entry, "match"))
		match.result = entry
		return l.count(match)
	case "end", "rounds":
		if l.ended = kind == "end"; l.ended && len(l.running) > 0 {
			return errors.New("the event ends while a match has no result")
		}
	case "leave":
	default:
		return fmt.Errorf("there is no %q entry", kind)
	}
	return nil
}

func (l *ledger) takeTerms(terms object) error {
	if terms["format"] != int64(1) {
		return errors.New("this checker reads format 1 only")
	}
	l.terms, l.key = terms, text(terms, "key")
	l.keys[l.key] = true
	var seats []int
	for _, team := range list(terms["teams"]) {
		l.teams = append(l.teams, numbers(team))
		seats = append(seats, numbers(team)...)
	}
	slices.Sort(seats)
	fits := terms["seats"] == int64(len(seats)) && len(seats) <= maxSeats && len(l.teams) >= 2
	for place, seat := range seats {
		fits = fits && place == seat
	}
	if !fits || slices.ContainsFunc(l.teams, func(team []int) bool { return len(team) == 0 }) {
		return errors.New("two or more teams must hold each seat once")
	}
	return nil
}

func (l *ledger) takePairing(entry object) error {
	id := text(entry, "match")
	seats, err := l.entrants(entry["seats"])
	switch {
	case err != nil:
		return err
	case l.ids[id]:
		return errors.New("this match has been announced before")
	case l.terms["seats"] != int64(len(seats)):
		return errors.New("this match has the wrong number of seats")
	}
	l.ids[id] = true
	if entry["replaces"] == nil {
		l.pairings = append(l.pairings, &pairing{number: len(l.pairings) + 1, seats: seats})
		l.running[id] = l.pairings[len(l.pairings)-1]
		return nil
	}
	old := l.running[text(entry, "replaces")]
	if l.terms["local"] != true || old == nil || !slices.Equal(old.seats, seats) {
		return errors.New("this match cannot replace that one")
	}
	delete(l.running, text(entry, "replaces"))
	l.running[id] = old
	return nil
}

func (l *ledger) entrants(value any) ([]string, error) {
	var names []string
	for _, item := range list(value) {
		name, _ := item.(string)
		if l.tallies[name] == nil {
			return nil, fmt.Errorf("%q has not joined", name)
		}
		names = append(names, name)
	}
	return names, nil
}

func list(value any) []any {
	items, _ := value.([]any)
	return items
}

func numbers(value any) []int {
	var found []int
	for _, item := range list(value) {
		if number, isNumber := item.(int64); isNumber {
			found = append(found, int(number))
		}
	}
	return found
}

func same(one, other any) bool {
	return bytes.Equal(canonical(nil, one), canonical(nil, other))
}

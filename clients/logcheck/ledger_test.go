package main

import (
	"strings"
	"testing"
)

func follow(lines string) (*ledger, error) {
	l := newLedger("")
	return l, eachLine(strings.NewReader(lines), l.read, false)
}

func TestThePagesLedgerGivesThePagesHashAndPoints(t *testing.T) {
	l, err := follow(fromFile(t, "ledger-format.md", "ledger vector"))
	if err != nil {
		t.Fatal(err)
	}
	points := object{}
	for name, tally := range l.tallies {
		points[name] = int64(tally.Points)
	}
	got := object{"hash": l.hashes[len(l.hashes)-1], "points": points}
	if !same(got, mustParse(t, fromFile(t, "ledger-format.md", "standings vector"))) {
		t.Errorf("got %v", got)
	}
}

func TestThePagesLedgerDoesNotEndWithoutAnyOneLine(t *testing.T) {
	whole := fromFile(t, "ledger-format.md", "ledger vector")
	for _, line := range strings.SplitAfter(strings.TrimSpace(whole), "\n") {
		if l, err := follow(strings.Replace(whole, line, "", 1)); err == nil && l.ended {
			t.Errorf("it ends without %s", line)
		}
	}
}

func TestTheSampleEventPasses(t *testing.T) {
	const sample = "../../tests/samples/event/"
	if _, err := checkEvent(sample+"cup", "", []string{sample + "ada.jsonl"}); err != nil {
		t.Fatal(err)
	}
}

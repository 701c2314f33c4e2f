package referee

import (
	"crypto/ed25519"
	"encoding/hex"
	"errors"
	"maps"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	pb "referee/refereev1"
)

// Here the forger is the organiser: every document is properly signed.
var organiser = ed25519.NewKeyFromSeed(make([]byte, 32))
var organiserKey = hex.EncodeToString(organiser.Public().(ed25519.PublicKey))

func sign(field, prefix string, statement map[string]any) string {
	signature := ed25519.Sign(organiser, append([]byte(prefix), canonical(statement)...))
	return string(canonical(map[string]any{field: statement, "key": organiserKey, "signature": hex.EncodeToString(signature)}))
}

func snapshot(w *witness, secret string) *pb.Update {
	promise := map[string]any{"commitment": secret, "fixed_seed": false, "match": "m", "rules_hash": "r"}
	return &pb.Update{
		Seat:          proto.Uint32(1),
		Match:         &pb.Match{Id: "m", RulesHash: "r", Seats: 2, Options: map[string]string{"n": "3", "rank": "E"}},
		Commitment:    &pb.Signed{Json: sign("commitment", "referee commit v1:", promise)},
		EntropyHashes: [][]byte{nil, w.entropyHash()},
		RevealDue:     true,
	}
}

func TestAReceiptThatDiffersInAnyFieldIsFalse(t *testing.T) {
	w := &witness{entropy: make([]byte, 32)}
	check(t, w.see(snapshot(w, "c")))
	check(t, w.see(&pb.Update{Cursor: 2, Events: []*pb.Event{{Type: "a"}, {Type: "b"}}}))
	ours := hex.EncodeToString(w.entropyHash())
	honest := map[string]any{
		"format": 1, "match": "m", "rules_hash": "r", "options": map[string]any{"n": 3, "rank": "E"}, "commitment": "c",
		"key": organiserKey, "seat": 1, "entropy": hex.EncodeToString(w.entropy), "entropy_hashes": []any{nil, ours},
		"events": 2, "running_hash": hex.EncodeToString(w.running[1][:]), "final": true,
	}
	check(t, w.checkFinal(sign("receipt", "referee receipt v1:", honest)))
	for _, lie := range []map[string]any{
		{"format": 2}, {"match": "x"}, {"rules_hash": "x"}, {"options": map[string]any{"n": 4, "rank": "E"}},
		{"commitment": "x"}, {"key": "x"}, {"seat": 0}, {"entropy": nil}, {"entropy_hashes": []any{ours, ours}},
		{"events": 3}, {"running_hash": "x"}, {"final": false},
		{"events": 1, "running_hash": hex.EncodeToString(w.running[0][:])},
	} {
		forged := maps.Clone(honest)
		maps.Copy(forged, lie)
		if err := w.checkFinal(sign("receipt", "referee receipt v1:", forged)); !errors.As(err, new(*ProofError)) {
			t.Errorf("%v got %v", lie, err)
		}
	}
}

func TestEntropyIsNotRevealedToAServerThatGoesBackOnItsWord(t *testing.T) {
	for want, lie := range map[string]func(*witness, *pb.Update){
		"commitment has changed": func(w *witness, u *pb.Update) { u.Commitment = snapshot(w, "d").Commitment },
		"hashes have changed":    func(w *witness, u *pb.Update) { u.EntropyHashes[0] = w.entropyHash() },
		"another match":          func(_ *witness, u *pb.Update) { u.Match.FixedSeed = true },
		"counts 1 events":        func(_ *witness, u *pb.Update) { u.Cursor = 1 },
		"not properly signed": func(_ *witness, u *pb.Update) {
			u.Commitment.Json = strings.Replace(u.Commitment.Json, `"c"`, `"d"`, 1)
		},
	} {
		w := &witness{entropy: make([]byte, 32)}
		check(t, w.see(snapshot(w, "c")))
		second := snapshot(w, "c")
		lie(w, second)
		if err := w.see(second); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("wanted %q, got %v", want, err)
		}
	}
}

func TestTextIsHashedAsItStands(t *testing.T) {
	text := &pb.Value{Kind: &pb.Value_Text{Text: "<真帆>&\u2028\x01\"😀"}}
	got := string(canonical(eventJSON(&pb.Event{Type: "move", Text: "left out", Fields: map[string]*pb.Value{"move": text}})))
	if want := "{\"args\":{},\"move\":\"<真帆>&\u2028\\u0001\\\"😀\",\"type\":\"move\"}"; got != want {
		t.Errorf("got %s", got)
	}
}

package referee

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	pb "referee/refereev1"
)

const entropySize = 32

// A witness remembers what one seat was promised and told, and holds the server to it.
type witness struct {
	entropy    []byte
	key        string
	seat       int
	match      *pb.Match
	commitment commitment
	// hashes are every seat's entropy hash, as first told.
	hashes [][]byte
	// running[i] is the running hash after i+1 events.
	running [][sha256.Size]byte
	echo    echo
}

type commitment struct {
	Commitment string `json:"commitment"`
	FixedSeed  bool   `json:"fixed_seed"`
	Match      string `json:"match"`
	RulesHash  string `json:"rules_hash"`
}

// A receipt's nulls are read as empty strings.
type receipt struct {
	Format        int                        `json:"format"`
	Match         string                     `json:"match"`
	RulesHash     string                     `json:"rules_hash"`
	Options       map[string]json.RawMessage `json:"options"`
	Commitment    string                     `json:"commitment"`
	Key           string                     `json:"key"`
	Seat          int                        `json:"seat"`
	Entropy       string                     `json:"entropy"`
	EntropyHashes []string                   `json:"entropy_hashes"`
	Events        uint32                     `json:"events"`
	RunningHash   string                     `json:"running_hash"`
	Final         bool                       `json:"final"`
}

// A document is a signed commitment, receipt or head. The statement is signed as its bytes stand.
type document struct {
	Commitment json.RawMessage `json:"commitment"`
	Receipt    json.RawMessage `json:"receipt"`
	Entry      json.RawMessage `json:"entry"`
	Key        string          `json:"key"`
	Signature  string          `json:"signature"`
}

func (d document) signedBy(key, prefix string, statement []byte) bool {
	public, badKey := hex.DecodeString(key)
	signature, badSignature := hex.DecodeString(d.Signature)
	return badKey == nil && badSignature == nil && len(public) == ed25519.PublicKeySize &&
		ed25519.Verify(public, append([]byte(prefix), statement...), signature)
}

// allows reports whether a key is among those pinned, which have commas between them. With none pinned, any key is.
func allows(pinned, key string) bool {
	return pinned == "" || slices.ContainsFunc(strings.Split(pinned, ","), func(one string) bool {
		return strings.EqualFold(strings.TrimSpace(one), key)
	})
}

func distrust(format string, args ...any) error {
	return &ProofError{Reason: fmt.Sprintf(format, args...)}
}

func (w *witness) entropyHash() []byte {
	hash := sha256.Sum256(w.entropy)
	return hash[:]
}

// sharing reports whether the match counts this process's entropy as the seat's.
func (w *witness) sharing() bool {
	return w.seat < len(w.hashes) && bytes.Equal(w.hashes[w.seat], w.entropyHash())
}

func (w *witness) see(update *pb.Update) error {
	if update.Match != nil {
		if err := w.seeSnapshot(update); err != nil {
			return err
		}
	}
	if hashes := update.EntropyHashes; len(hashes) > 0 {
		if w.hashes != nil && !slices.EqualFunc(w.hashes, hashes, bytes.Equal) {
			return distrust("the seats' entropy hashes have changed")
		}
		w.hashes = hashes
	}
	if update.RevealDue && (!w.sharing() || len(w.hashes) != int(w.match.GetSeats())) {
		return distrust("it asks for entropy whose hash this process did not send; " +
			"a bot that is started again needs the same home folder or XDG_STATE_HOME")
	}
	for _, event := range update.Events {
		before := w.runningHash(len(w.running))
		w.running = append(w.running, sha256.Sum256(append(before[:], canonical(eventJSON(event))...)))
		w.echo.hear(event, w.seat)
	}
	if int(update.Cursor) != len(w.running) {
		return distrust("it counts %d events, but has told %d", update.Cursor, len(w.running))
	}
	return w.echo.check()
}

func (w *witness) seeSnapshot(update *pb.Update) error {
	var signed document
	var said commitment
	if json.Unmarshal([]byte(update.Commitment.GetJson()), &signed) != nil ||
		!signed.signedBy(signed.Key, "referee commit v1:", signed.Commitment) ||
		json.Unmarshal(signed.Commitment, &said) != nil {
		return distrust("its commitment is not properly signed")
	}
	switch match := update.Match; {
	case !allows(w.key, signed.Key):
		return distrust("its commitment is signed by the key %s, not by %s", signed.Key, w.key)
	case said.Match != match.Id || said.RulesHash != match.RulesHash || said.FixedSeed != match.FixedSeed:
		return distrust("its commitment is for another match")
	case w.match != nil && said != w.commitment:
		return distrust("its commitment has changed")
	case w.match == nil:
		w.match, w.commitment, w.key, w.seat = match, said, signed.Key, int(update.GetSeat())
	}
	return nil
}

func (w *witness) runningHash(events int) [sha256.Size]byte {
	if events == 0 {
		return [sha256.Size]byte{}
	}
	return w.running[events-1]
}

func (w *witness) sending(decision *pb.Decision, move *pb.Move) { w.echo.expect(decision, move) }

func (w *witness) judged(verdict *pb.Verdict) error {
	if verdict.DecisionId == w.echo.decision {
		w.echo.accepted = verdict.Accepted
	}
	return w.echo.check()
}

// echoed reports whether the last move that was sent has come back as an event.
func (w *witness) echoed() bool { return w.echo.matches() }

// open checks a receipt's signature and reads it.
func (w *witness) open(text string) (receipt, error) {
	var signed document
	var said receipt
	if json.Unmarshal([]byte(text), &signed) != nil || !signed.signedBy(w.key, "referee receipt v1:", signed.Receipt) {
		return said, distrust("the receipt is not signed by the key of its commitment")
	}
	if json.Unmarshal(signed.Receipt, &said) != nil || said.Format != 1 {
		return said, distrust("the receipt is not of format 1")
	}
	return said, nil
}

func (w *witness) agrees(said receipt) error {
	ours := hex.EncodeToString(w.entropy)
	sameHash := func(told []byte, signed string) bool { return hex.EncodeToString(told) == signed }
	sameOption := func(told string, signed json.RawMessage) bool {
		var text string
		return string(signed) == told || json.Unmarshal(signed, &text) == nil && text == told
	}
	switch {
	case said.Match != w.commitment.Match || said.Seat != w.seat || said.Key != w.key:
		return distrust("the receipt is for another match or seat")
	case said.RulesHash != w.commitment.RulesHash || !maps.EqualFunc(w.match.GetOptions(), said.Options, sameOption):
		return distrust("the receipt is for other rules or options")
	case said.Commitment != w.commitment.Commitment:
		return distrust("the receipt holds another commitment")
	case w.hashes != nil && !slices.EqualFunc(w.hashes, said.EntropyHashes, sameHash):
		return distrust("the receipt holds other entropy hashes")
	// A match that ends before the deal has at most its `end` event, and needs no entropy.
	case w.sharing() && said.Entropy != ours && (said.Entropy != "" || said.Events > 1):
		return distrust("the receipt does not hold this seat's entropy")
	case int(said.Events) > len(w.running):
		return distrust("the receipt covers events that this seat was not told")
	}
	if running := w.runningHash(int(said.Events)); hex.EncodeToString(running[:]) != said.RunningHash {
		return distrust("the receipt's running hash is not that of the events that this seat was told")
	}
	return nil
}

func (w *witness) checkFinal(text string) error {
	said, err := w.open(text)
	if err != nil {
		return err
	}
	if !said.Final || int(said.Events) < len(w.running) {
		return distrust("the last receipt does not cover the whole match")
	}
	return w.agrees(said)
}

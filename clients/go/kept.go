package referee

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

// errNotKept marks a failure to write the file of heads and receipts.
var errNotKept = errors.New("cannot keep heads and receipts")

var eventID = regexp.MustCompile(`^[0-9a-f]{24}$`)

// kept is one event's file of heads and receipts, in the form that `referee audit --kept` reads. It only grows.
// Everything is kept before it is checked, since a false one is evidence too.
type kept struct {
	path, event, serverKey string

	mutex sync.Mutex
	lines map[[sha256.Size]byte]bool
	// signatures has that of each head, by its number.
	signatures map[uint64]string
	// finished has the seats whose final receipts are here.
	finished map[place]bool
}

type place struct {
	match string
	seat  int
}

// An entry is what a head says, as far as an entrant checks it.
type entry struct {
	Type    string   `json:"type"`
	Event   string   `json:"event"`
	Number  uint64   `json:"number"`
	Key     string   `json:"key"`
	Name    string   `json:"name"`
	Match   string   `json:"match"`
	Winners []uint32 `json:"winners"`
	Reason  string   `json:"reason"`
	Payoffs []int64  `json:"payoffs"`
	// Seats has the names in a pairing, and is a number in an event's terms.
	Seats json.RawMessage `json:"seats"`
}

func openKept(folder, event, serverKey string) (*kept, error) {
	if !eventID.MatchString(event) {
		return nil, distrust("the event's id is not 24 hexadecimal digits: %.50q", event)
	}
	k := &kept{
		path: filepath.Join(folder, event+".jsonl"), event: event, serverKey: serverKey,
		lines: map[[sha256.Size]byte]bool{}, signatures: map[uint64]string{}, finished: map[place]bool{},
	}
	// This also ends a line that a crash left torn.
	if err := k.append("\n"); err != nil {
		return nil, err
	}
	file, err := os.Open(k.path)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNotKept, err)
	}
	defer file.Close()
	for reader := bufio.NewReader(file); err == nil; {
		var line string
		line, err = reader.ReadString('\n')
		k.note(strings.TrimSpace(line))
	}
	if err != io.EOF {
		return nil, fmt.Errorf("%w: %w", errNotKept, err)
	}
	return k, nil
}

func (k *kept) hasFinalReceipt(match string, seat int) bool {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return k.finished[place{match, seat}]
}

// add keeps a head or a receipt, and reports whether it is new.
func (k *kept) add(text string) (bool, error) {
	line := strings.NewReplacer("\r", " ", "\n", " ").Replace(strings.TrimSpace(text))
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if line == "" || k.lines[sha256.Sum256([]byte(line))] {
		return false, nil
	}
	if err := k.append(line + "\n"); err != nil {
		return false, err
	}
	k.note(line)
	return true, nil
}

// addHead keeps a head, and gives its entry if that is signed and belongs to the event's one ledger.
func (k *kept) addHead(text string) (said entry, isNew bool, err error) {
	if isNew, err = k.add(text); err != nil {
		return said, false, err
	}
	var signed document
	if json.Unmarshal([]byte(text), &signed) != nil || json.Unmarshal(signed.Entry, &said) != nil ||
		!signed.signedBy(said.Key, "referee ledger v1:", signed.Entry) {
		return said, isNew, distrust("a head is not properly signed")
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	switch {
	case said.Event != k.event:
		err = distrust("a head is for another event")
	case !allows(k.serverKey, said.Key):
		err = distrust("a head is signed by the key %s, not by %s", said.Key, k.serverKey)
	case k.signatures[said.Number] != signed.Signature:
		err = distrust("it has signed two different lines %d of the ledger; both are in %s", said.Number, k.path)
	}
	return said, isNew, err
}

func (k *kept) append(text string) error {
	err := os.MkdirAll(filepath.Dir(k.path), 0o777)
	var file *os.File
	if err == nil {
		file, err = os.OpenFile(k.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	}
	if err == nil {
		_, err = file.WriteString(text)
		err = errors.Join(err, file.Sync(), file.Close())
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errNotKept, err)
	}
	return nil
}

func (k *kept) note(line string) {
	k.lines[sha256.Sum256([]byte(line))] = true
	var signed struct {
		Entry     *entry   `json:"entry"`
		Receipt   *receipt `json:"receipt"`
		Signature string   `json:"signature"`
	}
	switch {
	case json.Unmarshal([]byte(line), &signed) != nil:
	case signed.Entry != nil && k.signatures[signed.Entry.Number] == "":
		k.signatures[signed.Entry.Number] = signed.Signature
	case signed.Receipt != nil && signed.Receipt.Final:
		k.finished[place{signed.Receipt.Match, signed.Receipt.Seat}] = true
	}
}

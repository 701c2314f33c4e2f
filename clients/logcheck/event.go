package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var noClocks = object{
	"decision_ms": int64(0), "bank_ms": int64(0), "increment_ms": int64(0), "seating_ms": int64(0), "default_move": false,
}

// checkEvent reads an event's folder, up to the first thing that is wrong with it.
func checkEvent(folder, trustedKey string, kept []string) (*ledger, error) {
	l := newLedger(trustedKey)
	if err := withFile(filepath.Join(folder, "ledger.jsonl"), func(r io.Reader) error {
		return eachLine(r, l.read, false)
	}); err != nil {
		return nil, err
	}
	if l.terms == nil {
		return nil, errors.New("the ledger is empty")
	}
	if trustedKey != "" && !l.vouched {
		return nil, errors.New("the ledger's last entry is not by that key, or by one that it handed over to")
	}
	if err := l.checkLogs(filepath.Join(folder, "logs")); err != nil {
		return nil, err
	}
	err := withFile(filepath.Join(folder, "standings.json"), func(r io.Reader) error {
		data, err := io.ReadAll(io.LimitReader(r, maxLogBytes))
		if err != nil {
			return err
		}
		return l.checkStandings(bytes.TrimPrefix(data, []byte("\uFEFF")))
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, path := range kept {
		if err := withFile(path, l.checkKept); err != nil {
			return nil, err
		}
	}
	return l, nil
}

func withFile(path string, read func(io.Reader) error) error {
	// Opening a pipe that someone left in the folder would wait for ever.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%q is not a plain file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var contents io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		contents, err = gzip.NewReader(file)
	}
	if err == nil {
		err = read(contents)
	}
	if err != nil {
		return fmt.Errorf("%q: %w", path, err)
	}
	return nil
}

func (l *ledger) checkLogs(folder string) error {
	files, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	due := map[string]*pairing{}
	for _, announced := range l.pairings {
		if announced.result != nil {
			due[fmt.Sprintf("%06d.jsonl", announced.number)] = announced
		}
	}
	for _, file := range files {
		name := strings.TrimSuffix(file.Name(), ".gz")
		if strings.HasPrefix(name, ".") || !strings.HasSuffix(name, ".jsonl") {
			continue
		}
		announced := due[name]
		if announced == nil {
			return fmt.Errorf("the ledger calls for no log %q", file.Name())
		}
		delete(due, name)
		if err := withFile(filepath.Join(folder, file.Name()), func(r io.Reader) error {
			m, err := check(r)
			if err != nil {
				return err
			}
			return l.checkIsAsAnnounced(m, announced)
		}); err != nil {
			return err
		}
	}
	if len(due) > 0 {
		return fmt.Errorf("the log %s is missing", sortedKeys(due)[0])
	}
	return nil
}

func (l *ledger) checkIsAsAnnounced(m *match, announced *pairing) error {
	settings, _ := m.header["settings"].(object)
	logged := object{"time_control": noClocks, "max_illegal_moves": int64(0)}
	wanted := maps.Clone(logged)
	isTimed := l.terms["local"] != true
	var players []any
	for seat, name := range announced.seats {
		isTimed, players = isTimed || !l.builtIn[name], append(players, name)
		if joined, ok := m.names[int64(seat)]; ok && joined != name {
			return fmt.Errorf("%q took the seat of %q", joined, name)
		}
	}
	for field := range wanted {
		if isTimed {
			wanted[field] = l.terms[field]
		}
		if value, ok := settings[field]; ok {
			logged[field] = value
		}
	}
	logged["players"], wanted["players"] = settings["players"], players
	for _, field := range []string{"game", "rules_hash", "options", "seats", "fixed_seed"} {
		logged[field], wanted[field] = m.header[field], l.terms[field]
	}
	for field, value := range m.outcome() {
		logged[field], wanted[field] = value, announced.result[field]
	}
	for _, field := range sortedKeys(wanted) {
		if !same(logged[field], wanted[field]) {
			return fmt.Errorf("its %s is not the ledger's", field)
		}
	}
	if !l.keys[text(m.header, "key")] {
		return errors.New("its key is not one of the ledger's")
	}
	return nil
}

// checkKept holds the heads in an entrant's file against the ledger. Receipts and torn lines are passed over.
func (l *ledger) checkKept(kept io.Reader) error {
	found := false
	err := eachLine(kept, func(_ int, line object) error {
		entry, _ := line["entry"].(object)
		if text(entry, "event") != text(l.terms, "event") && !l.ids[text(entry, "match")] {
			return nil
		}
		found = true
		h, err := readHead(line)
		number, _ := entry["number"].(int64)
		if err == nil && (number < 1 || number > int64(len(l.hashes)) || l.hashes[number-1] != h.hash) {
			return fmt.Errorf("the entrant was told another entry %d than the ledger has", number)
		}
		return err
	}, true)
	if err == nil && !found {
		return errors.New("it holds no head of this event")
	}
	return err
}

func sortedKeys[V any](items map[string]V) []string {
	keys := make([]string, 0, len(items))
	for key := range items {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}

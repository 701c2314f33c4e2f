package main

import (
	"bufio"
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	maxLogBytes  = 64 << 20
	maxLineBytes = 8 << 20
	maxSeats     = 16
)

func hash(parts ...[]byte) []byte {
	sum := sha256.Sum256(bytes.Join(parts, nil))
	return sum[:]
}

func text(record object, field string) string {
	value, _ := record[field].(string)
	return value
}

// unhex gives nil unless the field is hexadecimal of that many bytes.
func unhex(record object, field string, size int) []byte {
	value, err := hex.DecodeString(text(record, field))
	if err != nil || len(value) != size {
		return nil
	}
	return value
}

// generator is SHA-256 over a key and a counter, read as 32-bit words.
type generator struct {
	key, unread []byte
	blocks      uint64
}

func (g *generator) below(n int64) int64 {
	for {
		if len(g.unread) == 0 {
			g.unread = hash(g.key, binary.BigEndian.AppendUint64(nil, g.blocks))
			g.blocks++
		}
		word := int64(binary.BigEndian.Uint32(g.unread))
		g.unread = g.unread[4:]
		if word < 1<<32-(1<<32)%n {
			return word % n
		}
	}
}

type chanceEvent struct {
	line     int
	n, value int64
}

// match is what has been read of a log so far.
type match struct {
	header        object
	last          string
	chain         []byte
	rules         []any
	entropyHashes [maxSeats][]byte
	entropies     [maxSeats][]byte
	revealing     bool
	started       bool
	chance        []chanceEvent
	names         map[int64]string
	forfeits      []int
	result        object
}

// eachLine gives visit every object of a JSON Lines file. If it is lenient, other lines are passed over.
func eachLine(file io.Reader, visit func(number int, record object) error, lenient bool) error {
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, maxLineBytes)
	for number := 1; lines.Scan(); number++ {
		line := lines.Bytes()
		if number == 1 {
			line = bytes.TrimPrefix(line, []byte("\uFEFF"))
		}
		record, err := parse(line)
		if err != nil && (lenient || len(bytes.TrimSpace(line)) == 0) {
			continue
		}
		if err == nil {
			err = visit(number, record)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	return lines.Err()
}

// check reads a log to its end, or to the first thing that is wrong with it.
func check(log io.Reader) (*match, error) {
	m := &match{chain: make([]byte, sha256.Size), names: map[int64]string{}}
	limited := &io.LimitedReader{R: log, N: maxLogBytes + 1}
	switch err := eachLine(limited, m.read, false); {
	case limited.N == 0:
		return nil, errors.New("the log is larger than 64 MiB")
	case err != nil:
		return nil, err
	case m.last != "seal":
		return nil, errors.New("the log has no seal: it is unsigned or was cut short")
	}
	return m, nil
}

// outcome is what a ledger's result entry must say of a whole log.
func (m *match) outcome() object {
	slices.Sort(m.forfeits)
	forfeits, noShows := []any{}, []any{}
	for _, seat := range slices.Compact(m.forfeits) {
		forfeits = append(forfeits, int64(seat))
	}
	if !m.started {
		noShows = forfeits
	}
	told := object{"match": m.header["match"], "log": hex.EncodeToString(m.chain), "forfeits": forfeits, "no_shows": noShows}
	for _, field := range []string{"winners", "reason", "payoffs", "decisions"} {
		told[field] = m.result[field]
	}
	return told
}

func (m *match) read(line int, record object) error {
	kind, stated, previous := text(record, "type"), text(record, "hash"), m.chain
	delete(record, "hash")
	m.chain = hash(previous, canonical(nil, record))
	if hex.EncodeToString(m.chain) != stated {
		return errors.New("the chain is broken")
	}
	if m.last == "seal" || (kind == "header") != (m.header == nil) || (kind == "seal") != (m.last == "result") {
		return fmt.Errorf("a %q record cannot come here", kind)
	}
	m.last = kind
	if err := m.readChance(line, record); err != nil {
		return err
	}
	switch kind {
	case "header":
		return m.readHeader(record)
	case "rules":
		m.rules = append(m.rules, object{"name": record["name"], "text": record["text"]})
	case "join", "reveal", "start":
		return m.readEntropy(kind, record)
	case "forfeit":
		m.forfeits = append(m.forfeits, numbers(record["seats"])...)
	case "result":
		m.result = record
		return m.readResult(record)
	case "seal":
		if !m.signed(record, "referee log v1:"+hex.EncodeToString(previous)) {
			return errors.New("the seal's signature is false")
		}
	}
	return nil
}

func (m *match) signed(record object, message string) bool {
	key := unhex(m.header, "key", ed25519.PublicKeySize)
	return key != nil && ed25519.Verify(key, []byte(message), unhex(record, "signature", ed25519.SignatureSize))
}

func (m *match) readHeader(header object) error {
	m.header = header
	if header["format"] != int64(1) {
		return errors.New("this checker reads format 1 only")
	}
	statement := object{}
	for _, field := range []string{"commitment", "fixed_seed", "match", "rules_hash"} {
		statement[field] = header[field]
	}
	if !m.signed(header, "referee commit v1:"+string(canonical(nil, statement))) {
		return errors.New("the commitment's signature is missing or false")
	}
	return nil
}

func (m *match) readChance(line int, record object) error {
	events, isList := record["chance"].([]any)
	if !isList && record["chance"] != nil {
		return errors.New("chance must be a list")
	}
	for _, item := range events {
		event, _ := item.(object)
		n, _ := event["n"].(int64)
		value, isNumber := event["value"].(int64)
		if n < 1 || n > 1<<32 || !isNumber {
			return errors.New("a chance event lacks n or value")
		}
		if event["kind"] == "roll" && event["outcome"] != value+1 {
			return errors.New("a roll's outcome is not its value plus 1")
		}
		m.chance = append(m.chance, chanceEvent{line, n, value})
	}
	return nil
}

func (m *match) readEntropy(kind string, record object) error {
	if m.started || (kind == "join" && m.revealing) {
		return fmt.Errorf("this %s comes too late", kind)
	}
	if kind == "start" {
		m.started = true
		for seat, promise := range m.entropyHashes {
			if promise != nil && m.entropies[seat] == nil {
				return fmt.Errorf("play starts without the entropy that seat %d promised", seat)
			}
		}
		return nil
	}
	seat, isNumber := record["seat"].(int64)
	if !isNumber || seat < 0 || seat >= maxSeats {
		return errors.New("there is no such seat")
	}
	if kind == "join" {
		m.names[seat] = text(record, "name")
		m.entropyHashes[seat] = unhex(record, "entropy_hash", sha256.Size)
		return nil
	}
	m.revealing, m.entropies[seat] = true, unhex(record, "entropy", 32)
	if !bytes.Equal(hash(m.entropies[seat]), m.entropyHashes[seat]) {
		return fmt.Errorf("this is not the entropy whose hash seat %d sent", seat)
	}
	return nil
}

func (m *match) readResult(result object) error {
	slices.SortFunc(m.rules, func(a, b any) int {
		return bytes.Compare([]byte(text(a.(object), "name")), []byte(text(b.(object), "name")))
	})
	if hex.EncodeToString(hash(canonical(nil, m.rules))) != text(m.header, "rules_hash") {
		return errors.New("the rules are not those of the header's rules_hash")
	}
	secret, seed := unhex(result, "secret", 32), []byte(text(result, "seed"))
	commitment := hex.EncodeToString(hash([]byte("referee commitment v1:"), secret, seed))
	if secret == nil || commitment != text(m.header, "commitment") || m.header["fixed_seed"] != (len(seed) > 0) {
		return errors.New("this is not the secret that the header committed to")
	}
	dice := generator{key: hash([]byte("referee key v1:"), secret, bytes.Join(m.entropies[:], nil))}
	if len(seed) > 0 {
		dice.key = hash([]byte("referee seed v1:"), seed)
	}
	for _, event := range m.chance {
		if value := dice.below(event.n); value != event.value {
			return fmt.Errorf("the secret gives the chance value %d where line %d has %d", value, event.line, event.value)
		}
	}
	return nil
}

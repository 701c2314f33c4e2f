package referee

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// A seatFile is what a seat keeps on disk, so that a process that is started again can go on: its entropy, and a hash
// of the terms on which that is revealed. docs/protocol.md has the format.
type seatFile struct {
	// path is empty if nothing is kept.
	path    string
	entropy []byte
	terms   []byte
}

func openSeatFile(config Config) *seatFile {
	if config.Entropy != nil {
		return &seatFile{entropy: config.Entropy}
	}
	f := &seatFile{path: seatPath(config.Token)}
	if kept, _ := os.ReadFile(f.path); len(kept) == entropySize || len(kept) == entropySize+sha256.Size {
		f.entropy, f.terms = kept[:entropySize], kept[entropySize:]
		return f
	}
	f.entropy = make([]byte, entropySize)
	rand.Read(f.entropy)
	f.write()
	return f
}

func seatPath(token string) string {
	state := os.Getenv("XDG_STATE_HOME")
	if state == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(state, "referee", "seats-1", fmt.Sprintf("%x", sha256.Sum256([]byte(token))))
}

// holdTo is called before revealing. A server that knows the entropy and could change these would choose the deal.
func (f *seatFile) holdTo(commitment string, hashes [][]byte) error {
	text := []byte(commitment)
	for _, hash := range hashes {
		text = fmt.Appendf(text, ",%x", hash)
	}
	terms := sha256.Sum256(text)
	if len(f.terms) == 0 {
		f.terms = terms[:]
		f.write()
	} else if !bytes.Equal(f.terms, terms[:]) {
		return distrust("the commitment or the entropy hashes have changed since this seat first saw them")
	}
	return nil
}

func (f *seatFile) remove() {
	if f.path != "" {
		os.Remove(f.path)
	}
}

// write does not fail: a bot with no place to write can still play.
func (f *seatFile) write() {
	if f.path != "" && replaceFile(f.path, slices.Concat(f.entropy, f.terms)) != nil {
		// Entropy that is about to be revealed must not be left behind without its terms.
		f.remove()
		f.path = ""
	}
}

func replaceFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "tmp")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

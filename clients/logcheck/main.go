// Logcheck checks a match log's hash chain, signatures, commitment and every
// chance value, and an event's ledger with its logs and standings. It follows
// docs/log-format.md and docs/ledger-format.md, and uses only the standard
// library. It does not run the rules, so it cannot tell whether a move is legal.
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"
)

func main() {
	key := flag.String("key", "", "the public key that must have signed, in hexadecimal")
	var kept []string
	flag.Func("kept", "a `file` of an entrant's heads, which each event must agree with (repeatable)", func(path string) error {
		kept = append(kept, path)
		return nil
	})
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: logcheck [-key HEX] [-kept FILE] LOG|FOLDER...    (- is standard input)")
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() == 0 {
		flag.Usage()
		os.Exit(2)
	}
	if len(kept) > 0 && !slices.ContainsFunc(flag.Args(), isFolder) {
		fmt.Fprintln(os.Stderr, "logcheck: -kept is for an event's folder")
		os.Exit(2)
	}
	status := 0
	for _, path := range flag.Args() {
		if isFolder(path) {
			status = max(status, reportEvent(path, *key, kept))
		} else {
			status = max(status, report(path, *key))
		}
	}
	os.Exit(status)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// reportEvent prints one line on an event, and gives the exit status that it deserves.
func reportEvent(folder, wantedKey string, kept []string) int {
	l, err := checkEvent(folder, wantedKey, kept)
	if err != nil {
		// The cause may hold an entrant's name.
		fmt.Printf("%q: FAILED: %s\n", folder, strings.Map(printable, err.Error()))
		return 1
	}
	state := "not ended"
	if l.ended {
		state = "ended"
	}
	fmt.Printf("%q: ok, %d matches, %s, head %s, key %s\n", folder, len(l.pairings), state, l.hashes[len(l.hashes)-1], strings.Map(printable, l.key))
	return 0
}

func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return '?'
}

// report prints one line on a log, and gives the exit status that it deserves.
func report(path, wantedKey string) int {
	var log io.Reader = os.Stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			fmt.Fprintf(os.Stderr, "logcheck: %q\n", err.Error())
			return 2
		}
		defer file.Close()
		log = file
	}
	m, err := check(log)
	if err == nil && wantedKey != "" && !strings.EqualFold(wantedKey, text(m.header, "key")) {
		err = fmt.Errorf("it is signed by another key, %s", text(m.header, "key"))
	}
	if err != nil {
		fmt.Printf("%q: FAILED: %v\n", path, err)
		return 1
	}
	fmt.Printf("%q: ok, %d chance values, signed by %s\n", path, len(m.chance), text(m.header, "key"))
	return 0
}

// Logcheck checks a match log's hash chain, signatures, commitment and every
// chance value. It follows docs/log-format.md and uses only the standard
// library. It does not run the rules, so it cannot tell whether a move is legal.
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
)

func main() {
	key := flag.String("key", "", "the public key that must have signed, in hexadecimal")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: logcheck [-key HEX] LOG...    (- is standard input)")
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() == 0 {
		flag.Usage()
		os.Exit(2)
	}
	status := 0
	for _, path := range flag.Args() {
		status = max(status, report(path, *key))
	}
	os.Exit(status)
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

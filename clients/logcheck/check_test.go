package main

import (
	"encoding/hex"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

// fromPage gives the code block that follows a marker on the format page.
func fromPage(t *testing.T, name string) string {
	t.Helper()
	return fromFile(t, "log-format.md", name)
}

func fromFile(t *testing.T, file, name string) string {
	t.Helper()
	page, err := os.ReadFile("../../docs/" + file)
	if err != nil {
		t.Fatal(err)
	}
	found := regexp.MustCompile("(?s)<!-- " + name + " -->\n```\\w*\n(.*?)```").FindSubmatch(page)
	if found == nil {
		t.Fatalf("the page has no %s", name)
	}
	return string(found[1])
}

func mustParse(t *testing.T, line string) object {
	t.Helper()
	record, err := parse([]byte(line))
	if err != nil {
		t.Fatal(err)
	}
	return record
}

func TestCanonicalFormIsThePages(t *testing.T) {
	lines := strings.Split(fromPage(t, "canonical vector"), "\n")
	if got := string(canonical(nil, mustParse(t, lines[0]))); got != lines[1] {
		t.Errorf("got %s, want %s", got, lines[1])
	}
}

func TestGeneratorGivesThePagesValues(t *testing.T) {
	vector := mustParse(t, fromPage(t, "generator vector"))
	dice := generator{key: hash([]byte("referee seed v1:" + text(vector, "seed")))}
	if hex.EncodeToString(dice.key) != text(vector, "key") {
		t.Errorf("got the key %x", dice.key)
	}
	var values []any
	for _, n := range vector["n"].([]any) {
		values = append(values, dice.below(n.(int64)))
	}
	if !reflect.DeepEqual(values, vector["values"]) {
		t.Errorf("got %v, want %v", values, vector["values"])
	}
}

func TestThePagesLogPassesAndNoPartOfItDoes(t *testing.T) {
	log := fromPage(t, "log vector")
	if _, err := check(strings.NewReader(log)); err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.SplitAfter(strings.TrimSpace(log), "\n") {
		if _, err := check(strings.NewReader(strings.Replace(log, line, "", 1))); err == nil {
			t.Errorf("it passes without %s", line)
		}
	}
}

func TestAmbiguousJSONIsRefused(t *testing.T) {
	deep := `{"a":` + strings.Repeat("[", 1000) + strings.Repeat("]", 1000) + "}"
	for _, line := range []string{`{"a":1,"a":2}`, `{"a":0.5}`, `{"a":9007199254740992}`, `{}{}`, `[]`, `{"a":`, deep} {
		if _, err := parse([]byte(line)); err == nil {
			t.Errorf("%.40s is accepted", line)
		}
	}
}

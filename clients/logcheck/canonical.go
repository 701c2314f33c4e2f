package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

const maxNesting = 32

type object = map[string]any

// parse reads one line as a JSON object. Numbers become int64. It walks the
// tokens itself because json.Unmarshal would accept a repeated key.
func parse(line []byte) (object, error) {
	if !utf8.Valid(line) {
		return nil, errors.New("this is not UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(line))
	value, err := parseValue(decoder, 1)
	if err != nil {
		return nil, fmt.Errorf("this is not the JSON of a log: %w", err)
	}
	record, isObject := value.(object)
	if _, err := decoder.Token(); err != io.EOF || !isObject {
		return nil, errors.New("this is not one JSON object")
	}
	return record, nil
}

func parseValue(decoder *json.Decoder, depth int) (any, error) {
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case float64:
		if token != math.Trunc(token) || math.Abs(token) >= 1<<53 {
			return nil, fmt.Errorf("%v is not a whole number below 2^53", token)
		}
		return int64(token), nil
	case json.Delim:
		if depth > maxNesting {
			return nil, errors.New("it is nested too deep")
		}
		if token == '[' {
			return parseList(decoder, depth)
		}
		return parseObject(decoder, depth)
	}
	return token, nil
}

func parseList(decoder *json.Decoder, depth int) (any, error) {
	list := []any{}
	for decoder.More() {
		item, err := parseValue(decoder, depth+1)
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	_, err := decoder.Token()
	return list, err
}

func parseObject(decoder *json.Decoder, depth int) (any, error) {
	fields := object{}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		key, _ := token.(string)
		if _, repeated := fields[key]; repeated {
			return nil, fmt.Errorf("the key %q is there twice", key)
		}
		if fields[key], err = parseValue(decoder, depth+1); err != nil {
			return nil, err
		}
	}
	_, err := decoder.Token()
	return fields, err
}

// canonical appends the RFC 8785 form of a value that parse made.
func canonical(out []byte, value any) []byte {
	switch value := value.(type) {
	case bool:
		return strconv.AppendBool(out, value)
	case int64:
		return strconv.AppendInt(out, value, 10)
	case string:
		return quoted(out, value)
	case []any:
		out = append(out, '[')
		for i, item := range value {
			if i > 0 {
				out = append(out, ',')
			}
			out = canonical(out, item)
		}
		return append(out, ']')
	case object:
		keys := make([]string, 0, len(value))
		for key := range value {
			keys = append(keys, key)
		}
		slices.SortFunc(keys, func(a, b string) int {
			return slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b)))
		})
		out = append(out, '{')
		for i, key := range keys {
			if i > 0 {
				out = append(out, ',')
			}
			out = canonical(append(quoted(out, key), ':'), value[key])
		}
		return append(out, '}')
	}
	return append(out, "null"...)
}

var escapes = map[byte]string{'"': `\"`, '\\': `\\`, '\b': `\b`, '\f': `\f`, '\n': `\n`, '\r': `\r`, '\t': `\t`}

func quoted(out []byte, text string) []byte {
	out = append(out, '"')
	for _, char := range []byte(text) {
		if escape, found := escapes[char]; found {
			out = append(out, escape...)
		} else if char < 0x20 {
			out = fmt.Appendf(out, `\u%04x`, char)
		} else {
			out = append(out, char)
		}
	}
	return append(out, '"')
}

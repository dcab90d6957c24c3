package service

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

// readAll returns each line's number with its text or its fault, and then any error.
func readAll(file string) []string {
	var got []string
	reader := newMemoryReader(strings.NewReader(file))
	for {
		line, err := reader.next()
		switch {
		case errors.Is(err, io.EOF):
			return got
		case err != nil:
			return append(got, "error "+err.Error())
		case line.fault != nil:
			got = append(got, fmt.Sprint(line.number, " fault ", line.fault))
		default:
			got = append(got, fmt.Sprint(line.number, " ", line.input.Text))
		}
	}
}

func TestFilesAreReadAsPeopleSaveThem(t *testing.T) {
	const a, b = `{"text":"Café"}`, `{"text":"合同"}`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(a + "\r\n\r\n" + b + "\r\n")
	if err != nil {
		t.Fatal(err)
	}
	for name, file := range map[string]string{
		"plain":              a + "\n\n" + b + "\n",
		"no last line break": a + "\n\n" + b,
		"BOM and CRLF":       "\ufeff" + a + "\r\n\r\n" + b + "\r\n\r\n",
		"spaces":             "  " + a + "\t\n \n" + b + " \n ",
		"two files joined":   "\ufeff" + a + "\n\n\ufeff" + b + "\n",
		"UTF-16":             utf16,
	} {
		if got := readAll(file); !slices.Equal(got, []string{"1 Café", "3 合同"}) {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestABadLineNamesItsFixAndStopsNoOther(t *testing.T) {
	for _, tc := range []struct{ line, want string }{
		{`{"text":"a`, `write a line break as \n`},
		{`{'text':'a'}`, "bad JSON at byte 2"},
		{`{"text":"a"},`, "no comma"},
		{`{"text":"a"} {"text":"b"}`, "a line of its own"},
		{`{"text":"a","user":""}`, "the user is empty"},
		{`"a"`, "not a JSON object"},
		{`{"text":"a","owner":"ada"}`, `unknown field "owner"; put it in metadata, or use one of text, type,`},
		{`{"text":"a","sources":"m1"}`, `sources has a JSON string; write a list`},
		{`{"text":"a","metadata":{"n":1}}`, "has a JSON number; write a string"},
		{`{"text":"a","expires":"3600"}`, `expires: "3600" is no date`},
		{`{"text":"a","observed":"01/02/2026"}`, `observed: "01/02/2026" is no date; put the year first`},
		{"{\"text\":\"Caf\xe9\"}", "save the file as UTF-8"},
		{`{"text":"` + strings.Repeat("a", 2*maxLineBytes) + `"}`, "over 1 MiB"},
	} {
		got := readAll(`{"text":"before"}` + "\n" + tc.line + "\n" + `{"text":"after"}`)
		if len(got) != 3 || !strings.HasPrefix(got[1], "2 fault ") || !strings.Contains(got[1], tc.want) || got[2] != "3 after" {
			t.Errorf("%.40s: %.200q, want a fault with %q", tc.line, got, tc.want)
		}
	}
}

func TestAnotherFormatIsRefusedAsAWhole(t *testing.T) {
	for file, want := range map[string]string{
		"[\n{\"text\":\"a\"},\n{\"text\":\"b\"}\n]": "error line 1: this is a JSON array",
		"\n{\n  \"text\": \"a\"\n}":                 "error line 2: this is indented JSON",
		"text,key\na,b":                             "error line 1: this is not JSON Lines",
	} {
		if got := readAll(file); len(got) != 1 || !strings.HasPrefix(got[0], want) {
			t.Errorf("%q: %q", file, got)
		}
	}
}

func TestALineTakesDatesAsTheFlagsDo(t *testing.T) {
	in, err := parseMemory([]byte(`{"text":"a","observed":"2026-01-05","expires":"2027-01-01T09:00:00+01:00","key":null}`))
	if err != nil || !in.Observed.Equal(time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)) || !in.Expires.Equal(time.Date(2027, 1, 1, 8, 0, 0, 0, time.UTC)) {
		t.Errorf("got %+v, %v", in, err)
	}
}

func TestALineKeepsItsUser(t *testing.T) {
	input, err := parseMemory([]byte(`{"text":"a","user":"ada"}`))
	if err != nil || input.User != "ada" {
		t.Errorf("got %+v, %v", input, err)
	}
}

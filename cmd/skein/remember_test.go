package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/service"
)

func TestEachResultKeepsItsLineAcrossBatches(t *testing.T) {
	const lines = memory.MaxBulk + 3
	bad := map[int]string{2: `{"text":`, memory.MaxBulk: `{"text":""}`, memory.MaxBulk + 1: `{"text":"a","type":"unknown"}`}
	var file strings.Builder
	for line := 1; line <= lines; line++ {
		if bad[line] != "" {
			fmt.Fprintln(&file, bad[line])
		} else {
			fmt.Fprintf(&file, "{\"text\":\"Fact %d\"}\n", line)
		}
	}
	cmd := newSite(t, ownStore(t), "").command("remember", "--file", "-", "--no-embed", "--json")
	cmd.Stdin = strings.NewReader(file.String())
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != exitRejected {
		t.Fatalf("the command ended with: %v", err)
	}

	line := 0
	for text := range strings.Lines(string(out)) {
		line++
		var result service.LineResult
		if err := json.Unmarshal([]byte(text), &result); err != nil {
			t.Fatal(err)
		}
		isWritten := result.Memory != nil && result.Memory.Text == fmt.Sprint("Fact ", line)
		if result.Line != line || isWritten != (bad[line] == "") || isWritten == (result.Error != "") {
			t.Fatalf("line %d gives %s", line, text)
		}
	}
	if line != lines {
		t.Errorf("got %d results, want %d", line, lines)
	}
}

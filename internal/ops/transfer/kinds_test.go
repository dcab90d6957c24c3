package transfer

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/skein/skein/internal/base/model"
)

func TestEveryKindOfRecordIsClassed(t *testing.T) {
	declaration := regexp.MustCompile(`RecordKind += "(\w+)"`)
	found := 0
	files, _ := filepath.Glob("../../*/*/*.go")
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range declaration.FindAllSubmatch(source, -1) {
			found++
			if classes[model.RecordKind(match[1])] == 0 {
				t.Errorf("no backup would hold the %s records of %s; add the kind to classes", match[1], file)
			}
		}
	}
	if found < len(classes)/2 {
		t.Errorf("found only %d kinds; has their declaration changed?", found)
	}
}

// Kinds lists all, for the tests that compare two stores.
func Kinds() (kinds []model.RecordKind) {
	for c := left; c <= particular; c++ {
		kinds = append(kinds, c.kinds()...)
	}
	return kinds
}

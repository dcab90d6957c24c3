package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skein/skein/internal/text/request"
)

func examplesOf(t *testing.T, lines string) ([]example, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "sentences.tsv")
	if err := os.WriteFile(path, []byte(lines), 0o600); err != nil {
		t.Fatal(err)
	}
	return readExamples(path)
}

func TestFitLearnsTheLabelsAndRepeats(t *testing.T) {
	examples, err := examplesOf(t, "Yes\tPlease sign it.\nYes\tPlease call Ben.\nNo\tIt was late.\nNo\tBen was here.\n")
	if err != nil {
		t.Fatal(err)
	}
	m := fit(examples)
	if m.Probability(request.WordsOf("Please pay.")) < 0.6 || m.Probability(request.WordsOf("Ada was ill.")) > 0.4 {
		t.Error("the model has not learnt the labels")
	}
	if !bytes.Equal(m.Encode(), fit(examples).Encode()) {
		t.Error("a second fit differs")
	}
}

func TestNearDuplicatesShareAFold(t *testing.T) {
	examples, err := examplesOf(t, "Yes\tPlease send the signed lease to Ben today.\nNo\tIt rains.\nYes\tPlease send the signed lease to Ada today.\n")
	if err != nil {
		t.Fatal(err)
	}
	if foldOf := assignFolds(examples); foldOf[0] != foldOf[2] || foldOf[0] == foldOf[1] {
		t.Errorf("got folds %v", foldOf)
	}
}

func TestABadLabelIsNamedByItsLine(t *testing.T) {
	_, err := examplesOf(t, "Yes\tPlease sign.\nMaybe\tSo.\n")
	if err == nil || !strings.Contains(err.Error(), ":2:") {
		t.Errorf("got %v", err)
	}
}

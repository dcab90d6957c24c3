// Command fit-requests fits the model of package request, and reports how well it does by cross-validation.
// docs/tasks.md says how to run it.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"

	"github.com/skein/skein/internal/text/request"
)

func main() {
	output := flag.String("o", "", "write the weights to this `file`")
	flag.Parse()
	if err := run(flag.Args(), *output); err != nil {
		fmt.Fprintln(os.Stderr, "fit-requests:", err)
		os.Exit(1)
	}
}

func run(args []string, output string) error {
	if len(args) != 1 {
		return errors.New("usage: fit-requests [-o weights.bin] SENTENCES.tsv")
	}
	examples, err := readExamples(args[0])
	if err != nil {
		return err
	}
	crossValidate(examples)
	if output == "" {
		return nil
	}
	return os.WriteFile(output, fit(examples).Encode(), 0o644)
}

// An example is a sentence with its label.
type example struct {
	text      string
	isRequest bool
	words     request.Words
	features  []request.Feature
}

// readExamples reads lines of "Yes" or "No", a tab and a sentence.
func readExamples(path string) ([]example, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var examples []example
	for line := range strings.Lines(string(data)) {
		label, text, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if label != "Yes" && label != "No" {
			return nil, fmt.Errorf("%s:%d: a line must start with Yes or No and a tab", path, len(examples)+1)
		}
		words := request.WordsOf(text)
		examples = append(examples, example{text: text, isRequest: label == "Yes", words: words, features: words.Features()})
	}
	if len(examples) == 0 {
		return nil, fmt.Errorf("%s has no sentences", path)
	}
	return examples, nil
}

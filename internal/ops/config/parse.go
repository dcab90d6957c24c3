package config

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// parseFile returns the top table of a TOML file.
func parseFile(path string) (table, error) {
	document, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return table{}, fmt.Errorf("config %s: no such file; check the path, or write one with `skein init`", path)
	}
	if err != nil {
		return table{}, fmt.Errorf("config: %w", err)
	}
	// Editors on Windows write a byte order mark, and some of them UTF-16.
	document, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), document)
	if err != nil {
		return table{}, fmt.Errorf("config %s: %w", path, err)
	}
	var values map[string]any
	if err := toml.Unmarshal(document, &values); err != nil {
		return table{}, explainSyntax(path, document, err)
	}
	return table{file: path, values: values, position: findKeys(document)}, nil
}

// explainSyntax gives a syntax error its line and a fix. It never quotes the line, as the
// library's own description does, because the line may hold a secret.
func explainSyntax(path string, document []byte, err error) error {
	syntax, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("config %s: %w", path, err)
	}
	number, column := syntax.Position()
	line := bytes.Split(document, []byte("\n"))[number-1]
	_, charBytes := utf8.DecodeRune(line[column-1:])
	cause := strings.TrimPrefix(syntax.Error(), "toml: ")
	switch {
	case charBytes > 1:
		cause = "the line has a no-break space, a curly quote or the like; type it again in plain characters"
	case bytes.ContainsRune(line, '\\'):
		cause += "; put text with backslashes in 'single quotes'"
	default:
		cause += "; config.example.toml shows the form"
	}
	return fmt.Errorf("%s:%d: %s", path, number, cause)
}

// A position is the line on which a key first appears, with the positions of the keys below it.
type position struct {
	line int
	keys map[string]*position
}

// findKeys returns the positions of the keys in a valid document. The library's stable API
// gives positions only for the errors that it finds itself.
func findKeys(document []byte) *position {
	var parser unstable.Parser
	parser.Reset(document)
	top := &position{line: 1, keys: map[string]*position{}}
	current := top
	for parser.NextExpression() {
		node := parser.Expression()
		if node.Kind == unstable.KeyValue {
			current.add(&parser, node)
		} else {
			current = top.add(&parser, node) // A header such as [sources.work].
		}
	}
	return top
}

// add records a node's key, which may be dotted, and those of its inline table.
// It returns the position of the key's last step.
func (p *position) add(parser *unstable.Parser, node *unstable.Node) *position {
	for steps := node.Key(); steps.Next(); {
		step := steps.Node()
		key := string(step.Data)
		if p.keys[key] == nil {
			p.keys[key] = &position{line: parser.Shape(step.Raw).Start.Line, keys: map[string]*position{}}
		}
		p = p.keys[key]
	}
	if node.Kind == unstable.KeyValue && node.Value().Kind == unstable.InlineTable {
		for members := node.Value().Children(); members.Next(); {
			p.add(parser, members.Node())
		}
	}
	return p
}

// of returns the position of a key, or p itself if it has no such key.
func (p *position) of(key string) *position {
	if below := p.keys[key]; below != nil {
		return below
	}
	return p
}

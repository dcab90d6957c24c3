package entities

import (
	"strings"

	"github.com/skein/skein/internal/base/model"
)

// Candidates returns the entities that a user may mean by what they typed, the likeliest first. Few of them will exist.
// It takes a reference however it is written, a bare number, a domain, an address, a URL or a file's name.
func Candidates(ns model.Namespace, typed string) []model.Entity {
	typed = strings.Trim(strings.TrimSpace(typed), `<>"'`)
	if typed == "" || len(typed) > maxLinkBytes {
		return nil
	}
	var hits []hit
	add := func(kind, name string) {
		if name != "" {
			hits = append(hits, hit{kind: kind, name: name})
		}
	}
	scheme, address, isURL := strings.Cut(typed, "://")
	if !isURL {
		address = typed
		for _, name := range typedReferences(typed) {
			add(model.Reference, name)
		}
		if isDocumentType(extensionOf(typed)) {
			add(model.DocumentEntity, documentName(typed))
		}
	}
	host, path, _ := strings.Cut(address, "/")
	if path != "" && strings.Contains(host, ".") {
		if isURL {
			add(model.LinkEntity, linkName(scheme+"://"+address))
		}
		bare := strings.TrimPrefix(address, "www.")
		for _, start := range []string{"https://", "https://www.", "http://", "http://www."} {
			add(model.LinkEntity, linkName(start+bare))
		}
	} else if path == "" {
		add(model.Organization, registeredDomain(host[strings.LastIndexByte(host, '@')+1:]))
	}
	if !isURL && extensionOf(typed) != "" && !strings.Contains(typed, "@") {
		add(model.DocumentEntity, documentName(typed))
	}
	return distinct(ns, hits, len(hits))
}

// typedReferences reads a reference without the doubts that running text calls for.
func typedReferences(typed string) []string {
	words := tokenize(strings.ToUpper(typed))
	if len(words) == 0 {
		return nil
	}
	last := words[len(words)-1]
	if !last.hasDigit || strings.ContainsAny(last.text, ".,:") || strings.Contains(typed, "@") {
		return nil
	}
	c, length := cueAt(words, 0)
	if c != nil && length < len(words) {
		return []string{referenceName(c, last.text)}
	}
	if len(words) > 1 {
		return nil
	}
	// A bare number may be of any kind. A key, or a number with its cue in it, gives one name for all.
	var names []string
	for i := range cues {
		names = append(names, referenceName(&cues[i], last.text))
	}
	return names
}

package quote

import (
	"slices"
	"strings"
)

// dropBoilerplate drops what a program added anywhere in the text: notes of one
// line, legal notices and PGP signatures.
func dropBoilerplate(lines []line) {
	for len(lines) > 0 {
		lines = lines[run(lines, func(l line) bool { return !l.own() }):]
		paragraph := lines[:run(lines, line.own)]
		if isNotice(paragraph) {
			drop(paragraph)
		}
		for i, l := range paragraph {
			if l.text == "-----BEGIN PGP SIGNATURE-----" {
				armor := lines[i:min(len(lines), i+maxFooterLines)]
				drop(armor[:1+slices.IndexFunc(armor, func(l line) bool { return l.text == "-----END PGP SIGNATURE-----" })])
			} else if isNote(l.text) {
				paragraph[i].dropped = true
			}
		}
		lines = lines[len(paragraph):]
	}
}

func isNote(text string) bool {
	const maxWords = 10
	if hasAnyPrefix(text, deviceNotes) { // a comma starts the rest of a sentence
		return strings.Count(text, " ") < maxWords && !strings.Contains(text, ",") && (text[0] < 'a' || text[0] > 'z')
	}
	return hasAnyPrefix(text, gatewayNotes) && strings.Count(text, " ") < maxWords
}

func isNotice(paragraph []line) bool {
	const shortest, longest = 120, 2500
	size := 0
	for _, l := range paragraph {
		size += len(l.text)
	}
	if size < shortest || size > longest {
		return false
	}
	text := flatten(paragraph)
	return containsAny(text, noticeTopics) && containsAny(text, noticeOrders) &&
		containsAny(text, []string{"this e-mail", "this email", "this message", "this communication", "this transmission"})
}

// maxFooterLines is the most lines that a footer or a marked signature may have.
const maxFooterLines = 25

// dropFooters drops, from the bottom up, the blocks that list servers append.
// Each stands below a rule, or is a paragraph on how to leave the list.
func dropFooters(lines []line) {
	for {
		for len(lines) > 0 && !lines[len(lines)-1].own() {
			lines = lines[:len(lines)-1]
		}
		start := footerStart(lines)
		if start == len(lines) {
			return
		}
		drop(lines[start:])
		lines = lines[:start]
	}
}

// footerStart returns where the footer that ends lines starts, or len(lines).
func footerStart(lines []line) int {
	paragraph := -1 // where the last one starts
	for i := len(lines) - 1; i >= max(0, len(lines)-maxFooterLines); i-- {
		if isRule(lines[i].text) || lines[i].text == "--" {
			// The footer's own words come in the first lines below its rule.
			if i == len(lines)-1 || containsAny(flatten(lines[i:min(len(lines), i+5)]), footerPhrases) {
				return i
			}
			break
		}
		if paragraph < 0 && !lines[i].own() {
			paragraph = i + 1
		}
	}
	if paragraph > 0 && isLeavingNote(flatten(lines[paragraph:])) {
		return paragraph
	}
	return len(lines)
}

// isLeavingNote tells a list's instructions from a person's plea to be removed.
func isLeavingNote(text string) bool {
	return containsAny(text, footerPhrases) && containsAny(text, []string{"@", "://"}) &&
		!containsAny(" "+text, []string{" i ", " me ", " my ", "? "})
}

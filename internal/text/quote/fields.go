package quote

import (
	"slices"
	"strings"
)

// historyHeader counts the lines of a header that Outlook and its like put above
// the earlier mail: a mark such as "-----Original Message-----", a block of
// fields, or both.
func historyHeader(lines []line) int {
	first := lines[0].text
	if isHistoryMark(first) || isRule(first) {
		below := skipBlank(lines[1:])
		if n := fieldBlock(below); n > 0 {
			return len(lines) - len(below) + n
		}
		if isRule(first) {
			return 0
		}
		return 1
	}
	return max(fieldBlock(lines), notesHeader(lines))
}

// maxHeaderLines allows for long lists of recipients.
const maxHeaderLines = 30

// fieldBlock counts the lines of a block of From, Sent, To and Subject fields.
func fieldBlock(lines []line) int {
	if len(lines) == 0 || fieldOf(lines[0].text) == 0 {
		return 0
	}
	var seen field
	end := 0
	for i, l := range lines[:min(len(lines), maxHeaderLines)] {
		f := fieldOf(l.text)
		if l.quoted || f == 0 && !l.blank() && lines[i-1].blank() {
			break
		}
		if f != 0 {
			seen = seen | f
			end = i + 1
		}
	}
	if end < len(lines) && hasAnyPrefix(lines[end].text, []string{"message-id:", "importance:", "attachments:"}) {
		end++
	}
	if seen&from == 0 || seen&date == 0 && seen != from|to|subject {
		return 0
	}
	return end
}

// notesHeader counts the lines of a Lotus Notes header, in which the sender and
// the time stand without field names above To, cc and Subject.
func notesHeader(lines []line) int {
	const senderLines = 4
	for i, l := range lines[:min(len(lines), senderLines)] {
		if i > 0 && lines[i-1].blank() || l.quoted || strings.HasSuffix(l.text, ".") {
			break
		}
		if !endsInTime(l.text) && (i == 0 || len(l.text) > len("09:00:00 AM") || !endsInTime(lines[i-1].text+" "+l.text)) {
			continue
		}
		var seen field
		for j := i + 1; j < min(len(lines), maxHeaderLines) && (seen != 0 || j <= i+senderLines); j++ {
			seen |= fieldOf(lines[j].text)
			if seen&(to|subject) == to|subject {
				return j + 1
			}
		}
		break
	}
	return 0
}

// endsInTime reports whether text ends as "03/05/2024 09:00 AM" does.
func endsInTime(text string) bool {
	text = strings.TrimRight(text, " APM")
	date := strings.TrimRight(text, "0123456789:")
	return strings.Contains(text[len(date):], ":") && strings.Count(date[max(0, len(date)-len("03/05/2024 ")):], "/") == 2
}

// A field is a set of kinds of header field.
type field uint8

const (
	from field = 1 << iota
	date
	to
	subject
)

// fieldOf returns the kind of field that text is, as in "*Sent:* Monday", or 0.
func fieldOf(text string) field {
	const longestName = 28
	text = text[:min(len(text), longestName)]
	name, _, found := strings.Cut(text, ":")
	if !found {
		name, _, found = strings.Cut(text, "：")
		if !found {
			return 0
		}
	}
	return fieldNames[strings.ToLower(strings.Trim(name, "* \t\u00A0"))]
}

func isHistoryMark(text string) bool { return isMark(text, historyMarks) || isGroupWiseMark(text) }

// isGroupWiseMark reports whether text is like ">>> Ada 03/05/24 09:00AM >>>".
func isGroupWiseMark(text string) bool {
	return strings.HasPrefix(text, ">>> ") && strings.HasSuffix(text, " >>>") && strings.Contains(text, ":")
}

func isForwardMark(text string) bool { return isMark(text, forwardMarks) }

// isMark reports whether text is one of the phrases, set off by dashes or a colon.
func isMark(text string, phrases []string) bool {
	phrase := strings.TrimLeft(text, "-_=*‐— ")
	if rule := text[:len(text)-len(phrase)]; len(strings.Trim(rule, "* ")) > 1 {
		return hasAnyPrefix(phrase, phrases)
	}
	phrase, set := strings.CutSuffix(phrase, ":")
	return set && slices.ContainsFunc(phrases, func(p string) bool { return strings.EqualFold(strings.TrimSpace(phrase), p) })
}

package quote

import (
	"slices"
	"strings"
)

// historyHeader returns the number of lines of the header that Outlook and similar clients put
// above the earlier mail, or 0. That is a mark such as "-----Original Message-----", a block of fields, or both.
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

// fieldBlock returns the number of lines of the block of From, Sent, To and Subject fields with
// which lines begins, or 0. The block needs From, and either a date or both To and Subject.
func fieldBlock(lines []line) int {
	if len(lines) == 0 || fieldOf(lines[0].text) == 0 {
		return 0
	}
	var seen field
	end := 0
	for i, l := range lines[:min(len(lines), maxHeaderLines)] {
		f := fieldOf(l.text)
		// A line that is no field may continue the one above it, but not after a blank line.
		if l.quoted || f == 0 && !l.blank() && lines[i-1].blank() {
			break
		}
		if f != 0 {
			seen |= f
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

// notesHeader returns the number of lines of the Lotus Notes header with which lines begins, or 0.
// It has the sender and the time without field names, and below them To, cc and Subject.
func notesHeader(lines []line) int {
	const senderLines = 4
	timeAt := notesTime(lines[:min(len(lines), senderLines)])
	if timeAt < 0 {
		return 0
	}
	var seen field
	for i := timeAt + 1; i < min(len(lines), maxHeaderLines); i++ {
		if seen == 0 && i > timeAt+senderLines {
			break
		}
		seen |= fieldOf(lines[i].text)
		if seen&(to|subject) == to|subject {
			return i + 1
		}
	}
	return 0
}

// notesTime returns the index of the line on which a Notes header's date and time end, or -1.
func notesTime(lines []line) int {
	for i, l := range lines {
		if i > 0 && lines[i-1].blank() || l.quoted || strings.HasSuffix(l.text, ".") {
			break
		}
		mayBeWrapped := i > 0 && len(l.text) <= len("09:00:00 AM")
		if endsInTime(l.text) || mayBeWrapped && endsInTime(lines[i-1].text+" "+l.text) {
			return i
		}
	}
	return -1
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
	phrase, hasColon := strings.CutSuffix(phrase, ":")
	phrase = strings.TrimSpace(phrase)
	return hasColon && slices.ContainsFunc(phrases, func(p string) bool { return strings.EqualFold(phrase, p) })
}

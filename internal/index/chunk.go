package index

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skein/skein/internal/analysis"
	"github.com/skein/skein/internal/model"
)

const (
	// chunkBytes is about 160 tokens of English, and stays within the default
	// model's 256 for Chinese and Japanese.
	chunkBytes = 720
	topicBytes = 160
	// maxMailChunks spares the encoder the pasted logs that most long mail is made
	// of. The rest of such a mail is found by its words.
	maxMailChunks = 12
	maxChunks     = 2000
)

// The backlog's order. One vector for each thread brings most of what vectors
// add to search, so openings go first.
const (
	priorityLive = iota
	priorityOpening
	priorityReply
	priorityLaterChunk
	priorityBulk
)

// Chunks cuts m's own text into chunks. opening says that m is the earliest of its
// thread, and live that it has just arrived.
func Chunks(m *model.Message, opening, live bool) []model.Chunk {
	most := maxChunks
	if m.Kind == "email" {
		most = maxMailChunks
	}
	var chunks []model.Chunk
	for start := 0; len(chunks) < most; {
		span := nextSpan(m.OwnText, start)
		text := ChunkText(m, span)
		id := model.ChunkID(m.ID, text)
		if text != "" && !slices.ContainsFunc(chunks, func(c model.Chunk) bool { return c.ID == id }) {
			chunks = append(chunks, model.Chunk{ID: id, Span: span, Priority: priority(m, len(chunks) == 0, opening, live)})
		}
		if start = span.End; strings.TrimSpace(m.OwnText[start:]) == "" {
			break
		}
	}
	return chunks
}

func priority(m *model.Message, first, opening, live bool) int {
	switch {
	case m.Bulk:
		return priorityBulk
	case live:
		return priorityLive
	case !first:
		return priorityLaterChunk
	case opening:
		return priorityOpening
	}
	return priorityReply
}

// ChunkText returns what is embedded for a span of m's own text. The subject
// goes first, to say what a short reply is about.
func ChunkText(m *model.Message, span model.Span) string {
	topic := analysis.Topic(m.Subject)
	topic = strings.ToValidUTF8(topic[:min(len(topic), topicBytes)], "")
	body := strings.Fields(analysis.WithoutURLs(m.OwnText[span.Start:span.End]))
	// A rule of dashes would cost a token for each of them.
	body = slices.DeleteFunc(body, func(word string) bool { return len(word) > 3 && !strings.ContainsFunc(word, isAlphanumeric) })
	return strings.TrimSpace(topic + "\n" + strings.Join(body, " "))
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// nextSpan returns the chunk that starts at or after start, and ends at the best
// break in its second half.
func nextSpan(text string, start int) model.Span {
	start = len(text) - len(strings.TrimLeftFunc(text[start:], unicode.IsSpace))
	// Overshoot a little rather than leave a greeting as a chunk of its own.
	if len(text)-start <= chunkBytes+chunkBytes/4 {
		return model.Span{Start: start, End: len(text)}
	}
	middle, end := start+chunkBytes/2, start+chunkBytes
	for _, mark := range []string{"\n\n", ".\n", ". ", "。", "\n", " "} {
		if i := strings.LastIndex(text[middle:end], mark); i >= 0 {
			return model.Span{Start: start, End: middle + i + len(mark)}
		}
	}
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return model.Span{Start: start, End: end}
}

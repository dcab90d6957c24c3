package index

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/analysis"
)

const (
	// chunkBytes is about 160 tokens of English. In Chinese and Japanese it is still within the
	// default model's 256.
	chunkBytes = 720
	// topicBytes bounds the subject that is put before each chunk.
	topicBytes = 160
	// maxMailChunks bounds the chunks of a mail, since most long mail is pasted logs. The rest of
	// such a mail can still be found by its words.
	maxMailChunks = 12
	// maxChunks bounds those of any other text.
	maxChunks = 2000
)

// These order the backlog of vectors, the most urgent first. One vector per thread gives most of
// what vectors add to a search, so a thread's opening message comes before its replies.
const (
	priorityLive = iota
	priorityOpening
	priorityReply
	priorityLaterChunk
	priorityBulk
)

// Chunks cuts m's own text into chunks. opening means that m opens its thread, and live that it has just arrived.
func Chunks(m *model.Message, opening, live bool) []model.Chunk {
	most := maxChunks
	if m.Kind == model.Email {
		most = maxMailChunks
	}
	chunks := cutChunks(m.ID, topicOf(m), m.OwnText, most)
	chunks = slices.DeleteFunc(chunks, func(c model.Chunk) bool {
		return isLaterInMail(m, c.Span) && !hasProse(m.OwnText[c.Start:c.End])
	})
	for i := range chunks {
		chunks[i].Priority = priority(m, i == 0, opening, live)
	}
	return chunks
}

// Files returns the texts of m's attachments, with their chunks. Other messages may share a file,
// so its chunks do not get m's subject.
func Files(ns model.Namespace, m *model.Message, live bool) (files []model.File) {
	earlier := 0 // chunks in the files before this one
	for _, digest := range slices.Sorted(maps.Keys(m.Attached)) {
		f := model.File{ID: ns.File(digest), Digest: digest, Text: m.Attached[digest]}
		f.Chunks = cutChunks(f.ID, "", f.Text, maxChunks)
		for i := range f.Chunks {
			// Only the first few count as live, so that big files do not delay the mail that arrives after them.
			f.Chunks[i].Priority = priority(m, i == 0, false, live && earlier+i < maxMailChunks)
		}
		earlier += len(f.Chunks)
		files = append(files, f)
	}
	return files
}

// cutChunks cuts text into at most the given number of chunks. It skips empty and repeated ones.
func cutChunks(owner model.ID, topic, text string, most int) (chunks []model.Chunk) {
	for start := 0; len(chunks) < most; {
		span := nextSpan(text, start)
		embedded := chunkText(topic, text[span.Start:span.End])
		id := model.ChunkID(owner, embedded)
		if embedded != "" && !slices.ContainsFunc(chunks, func(c model.Chunk) bool { return c.ID == id }) {
			chunks = append(chunks, model.Chunk{ID: id, Span: span})
		}
		start = span.End
		if strings.TrimSpace(text[start:]) == "" {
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

// ChunkText returns what is embedded for a span of m's own text, or of its file with
// the given digest, and the id of that chunk. Both are zero if m has no such span.
func ChunkText(ns model.Namespace, m *model.Message, file string, span model.Span) (string, model.ID) {
	owner := m.ID
	topic := topicOf(m)
	text := m.OwnText
	if file != "" {
		owner = ns.File(file)
		topic = ""
		text = m.Attached[file]
	}
	if span.End > len(text) {
		return "", model.None
	}
	text = text[span.Start:span.End]
	embedded := chunkText(topic, text)
	id := model.ChunkID(owner, embedded)
	if file == "" && isLaterInMail(m, span) && hasProse(text) {
		embedded = chunkText(topic, Prose(text))
	}
	return embedded, id
}

// isLaterInMail reports whether a span of the own text is a mail's chunk other than its first. Pasted
// logs and code fill many of those, at great cost to the model and little gain, so only their prose is embedded.
func isLaterInMail(m *model.Message, span model.Span) bool {
	return m.Kind == model.Email && strings.TrimSpace(m.OwnText[:span.Start]) != ""
}

// hasProse reports whether half or more of a text is prose.
func hasProse(text string) bool { return 2*len(Prose(text)) >= len(chunkText("", text)) }

// topicOf returns the text to put before each chunk: the subject, which says what a short reply
// is about, or in a chat the speaker's name.
func topicOf(m *model.Message) string {
	topic := analysis.Topic(m.Subject)
	if m.Kind == model.Chat && topic == "" {
		topic = m.From.Name
	}
	return strings.ToValidUTF8(topic[:min(len(topic), topicBytes)], "")
}

// chunkText returns what is embedded for a piece of text: the topic, and the words without links.
func chunkText(topic, text string) string {
	body := strings.Fields(analysis.WithoutURLs(text))
	// Drop lines such as "--------", which cost one token per character.
	body = slices.DeleteFunc(body, func(word string) bool { return len(word) > 3 && !strings.ContainsFunc(word, isAlphanumeric) })
	return strings.TrimSpace(topic + "\n" + strings.Join(body, " "))
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// nextSpan returns the chunk that begins at the first word from start on. It ends at the best
// break in its second half: a paragraph, or else a sentence, a line or a word.
func nextSpan(text string, start int) model.Span {
	start = len(text) - len(strings.TrimLeftFunc(text[start:], unicode.IsSpace))
	// Make the last chunk a little longer, rather than leave a sign-off as a chunk of its own.
	if len(text)-start <= chunkBytes+chunkBytes/4 {
		return model.Span{Start: start, End: len(text)}
	}
	middle := start + chunkBytes/2
	end := start + chunkBytes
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

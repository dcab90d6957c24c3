package index

import (
	"strings"

	"github.com/skein/skein/internal/base/model"
)

// A thread's vector is made of the start of its first messages. The replies get a share however long the
// opening is, because they put the matter in other words. More text finds more, at the cost of the model's time.
const (
	// ThreadMessages is how many of a thread's first messages [ThreadText] needs.
	ThreadMessages = 4
	threadBytes    = 820
	openingBytes   = 520
	replyBytes     = 300
	// minReplyBytes is the least room that is worth giving to one more reply.
	minReplyBytes = 40
)

// HasThreadVector reports whether a thread gets a vector, given the kind of its first message and whether that is
// bulk mail. The start of a chat or a document says little of the rest, and newsletters are not worth the time.
func HasThreadVector(kind string, isBulk bool) bool { return kind == model.Email && !isBulk }

// ThreadText returns what is embedded for a thread, given its first messages by date, and the messages that
// it has words of. The text is empty if the thread gets no vector.
func ThreadText(first []*model.Message) (text string, sources []model.ID) {
	if len(first) == 0 || !HasThreadVector(first[0].Kind, first[0].Bulk) {
		return "", nil
	}
	opening := first[0]
	body := Lead(countedText(opening), openingBytes)
	sources = []model.ID{opening.ID}
	for _, reply := range first[1:] {
		room := min(threadBytes-len(body), replyBytes)
		if room < minReplyBytes {
			break
		}
		if lead := Lead(reply.OwnText, room); lead != "" {
			body += " " + lead
			sources = append(sources, reply.ID)
		}
	}
	return strings.TrimSpace(topicOf(opening) + "\n" + body), sources
}

package eval

import (
	"encoding/json"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/skein/skein/internal/base/usererr"
)

// A Question is a query with the messages that answer it. Any one of them will do.
type Question struct {
	Question string `json:"question"`
	// Each of these is a Message-ID, a provider's id or Skein's.
	MessageID  string   `json:"message_id"`
	MessageIDs []string `json:"message_ids"`
	// Kind is any name, for figures of its own.
	Kind string `json:"kind"`
}

func (q Question) answerIDs() []string {
	if q.MessageID == "" {
		return q.MessageIDs
	}
	return append([]string{q.MessageID}, q.MessageIDs...)
}

const form = `write each question on a line, as in {"question": "what discount did Ben get?", "message_id": "m2@example.com"}`

// ReadQuestions reads JSON Lines. It ignores further fields, such as a note on the answer. It returns at least one question.
func ReadQuestions(file io.Reader) (questions []Question, _ error) {
	decoder := json.NewDecoder(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	for {
		var q Question
		err := decoder.Decode(&q)
		_, hasWrongType := errors.AsType[*json.UnmarshalTypeError](err)
		_, isNoJSON := errors.AsType[*json.SyntaxError](err)
		number := len(questions) + 1
		switch {
		case errors.Is(err, io.EOF) && len(questions) > 0:
			return questions, nil
		case errors.Is(err, io.EOF):
			return nil, usererr.Errorf(usererr.Invalid, "the file has no questions; %s", form)
		case hasWrongType, isNoJSON, errors.Is(err, io.ErrUnexpectedEOF):
			return nil, usererr.Errorf(usererr.Invalid, "question %d cannot be read; %s", number, form)
		case err != nil:
			return nil, err
		case strings.TrimSpace(q.Question) == "" || len(q.answerIDs()) == 0:
			return nil, usererr.Errorf(usererr.Invalid, "question %d lacks its question or its message_id; %s", number, form)
		}
		questions = append(questions, q)
	}
}

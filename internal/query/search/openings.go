package search

import (
	"context"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/store"
)

const openingBytes = 60

// Openings returns the first words of each of the threads that has no subject, by thread id.
// All threads of a chat are named after that chat, and these words tell them apart.
func Openings(ctx context.Context, c store.View, threads []model.ID) (map[model.ID]Line, error) {
	openings := map[model.ID]Line{}
	if len(threads) == 0 {
		return openings, nil
	}
	members, err := lookup.Members(ctx, c, model.Distinct(threads))
	if err != nil {
		return nil, err
	}
	var firsts []*model.Message
	for _, messages := range members {
		if messages[0].Subject == "" {
			firsts = append(firsts, messages[0])
		}
	}
	if err := lookup.LoadBodies(ctx, c, firsts); err != nil {
		return nil, err
	}
	for _, m := range firsts {
		text := excerpt(m.OwnText, 0, openingBytes)
		if text == "" && len(m.Attachments) > 0 {
			text = m.Attachments[0].Name
		}
		openings[m.Thread] = Line{ID: m.ID, From: m.From, Text: text}
	}
	return openings, nil
}

// Titled returns a thread's subject with its opening, as in "#general: Lunch, anyone?".
func Titled(subject, opening string) string {
	if subject == "" || opening == "" {
		return subject + opening
	}
	return subject + ": " + opening
}

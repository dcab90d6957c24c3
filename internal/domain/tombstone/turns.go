package tombstone

import (
	"context"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// turnKey is the key of a forgotten turn of a conversation. A turn's id depends on the turns before it, so
// the same turn may come again under another. The channel stands for the user and the session.
func turnKey(channel, digest string) string { return model.Digest("turn", channel, digest) }

func turnKeyOf(m *model.Message) string { return turnKey(m.Claims.Channel, m.Digest) }

func isTurn(m *model.Message) bool { return m.Role != "" && m.Digest != "" }

// keepTurnOut refuses every turn of m's session that has m's content.
func (s *Set) keepTurnOut(m *model.Message) {
	s.Add(turnKeyOf(m), &Tombstone{Copies: marksOf([]hash{hashOf("turn")})})
}

// spareTurn undoes that for a turn that stays, which an import or a restore would otherwise lose.
func (s *Set) spareTurn(m *model.Message) {
	delete(s.byKey, turnKeyOf(m))
	delete(s.unsaved, turnKeyOf(m))
}

func (s *Set) hasTurn(m *model.Message) bool {
	return isTurn(m) && len(s.get(turnKeyOf(m)).Copies) > 0
}

// ForgottenTurns says for each of some digests whether a session's turn with it was forgotten.
func ForgottenTurns(ctx context.Context, r store.Reader, channel string, digests []string) ([]bool, error) {
	keys := make([]string, len(digests))
	for i, digest := range digests {
		keys[i] = turnKey(channel, digest)
	}
	s := New()
	s.reader = r
	if err := s.load(ctx, keys); err != nil {
		return nil, err
	}
	forgotten := make([]bool, len(keys))
	for i, key := range keys {
		forgotten[i] = len(s.get(key).Copies) > 0
	}
	return forgotten, nil
}

package changes

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/feed"
)

const (
	// secretName is the key of the record that holds the cipher's key.
	secretName  = "changes"
	secretBytes = 32
	// timeBytes is the size of the Unix time with which a sealed cursor begins.
	timeBytes = 8
)

var (
	errMalformed = usererr.New(usererr.Invalid, "that is not a cursor of changes; give a next_cursor exactly as it came, or none")
	errForeign   = usererr.New(usererr.Conflict,
		"the cursor is from another store, other collections or a key that is narrowed differently, or it was altered; "+
			"start again without a cursor")
)

// A Sealer encrypts positions, so that a cursor tells its holder nothing. A plain one would count the
// changes that a key may not see. The zero Sealer is ready to use, for one store.
type Sealer struct {
	mu   sync.Mutex
	aead cipher.AEAD
}

// A Seal makes and opens the cursors of one scope.
type Seal struct {
	aead  cipher.AEAD
	scope []byte
}

// For returns the seal of a scope, which names all that decides what a position has skipped.
// The first call on a store gives it a secret, which all its processes share.
func (s *Sealer) For(ctx context.Context, system store.Collection, scope ...string) (Seal, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.aead == nil {
		secret, err := loadSecret(ctx, system)
		if err != nil {
			return Seal{}, fmt.Errorf("get the secret for cursors: %w", err)
		}
		block, err := aes.NewCipher(secret)
		if err != nil {
			return Seal{}, err
		}
		s.aead, err = cipher.NewGCMWithRandomNonce(block)
		if err != nil {
			return Seal{}, err
		}
	}
	return Seal{aead: s.aead, scope: []byte(strings.Join(scope, "\x00"))}, nil
}

func loadSecret(ctx context.Context, system store.Collection) ([]byte, error) {
	secret, err := store.Get[[]byte](ctx, system, model.SecretRecord, secretName)
	if err != nil || secret != nil {
		return secret, err
	}
	err = system.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		secret, err = store.Get[[]byte](ctx, r, model.SecretRecord, secretName)
		if err != nil || secret != nil {
			return nil, err
		}
		secret = make([]byte, secretBytes)
		rand.Read(secret)
		return &model.Changeset{Records: []model.Record{model.JSONRecord(model.SecretRecord, secretName, secret)}}, nil
	})
	return secret, err
}

// Cursor returns a cursor for a position. It is a different one each time.
func (s Seal) Cursor(at Position) string {
	parts := make([]string, len(at))
	for i, cursor := range at {
		parts[i] = string(cursor)
	}
	plain := binary.BigEndian.AppendUint64(nil, uint64(time.Now().Unix()))
	plain = append(plain, strings.Join(parts, ".")...)
	// The letter keeps a command line from taking the cursor for a flag.
	return "c" + base64.RawURLEncoding.EncodeToString(s.aead.Seal(nil, nil, plain, s.scope))
}

// Open returns a cursor's position, and when the cursor was made.
func (s Seal) Open(cursor string) (at Position, made time.Time, err error) {
	encoded, isMarked := strings.CutPrefix(cursor, "c")
	sealed, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil || !isMarked || len(sealed) <= s.aead.Overhead()+timeBytes {
		return nil, time.Time{}, errMalformed
	}
	plain, err := s.aead.Open(nil, nil, sealed, s.scope)
	if err != nil {
		return nil, time.Time{}, errForeign
	}
	for part := range strings.SplitSeq(string(plain[timeBytes:]), ".") {
		at = append(at, feed.Cursor(part))
	}
	return at, time.Unix(int64(binary.BigEndian.Uint64(plain)), 0), nil
}

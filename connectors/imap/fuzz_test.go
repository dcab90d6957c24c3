package imap

import (
	"encoding/json"
	"testing"

	"github.com/emersion/go-imap/v2"

	"github.com/skein/skein/connectors/internal/checkpoint"
)

// Each byte is a message: its high bits are the gap to its UID, and its low bits its flags.
func FuzzSnapshot(f *testing.F) {
	f.Add([]byte{0, 0, 1, 0xf1, 2, 3, 0x10})
	flags := [][]imap.Flag{nil, {imap.FlagSeen}, {imap.FlagFlagged, `\Recent`}, {"caf\xe9", imap.FlagSeen}}
	f.Fuzz(func(t *testing.T, messages []byte) {
		var (
			saved, loaded state
			uid           imap.UID
		)
		want := map[imap.UID]flagSet{}
		for _, m := range messages {
			uid += 1 + imap.UID(m>>2)
			want[uid] = newFlagSet(flags[m&3])
			saved.Flags.add(uid, want[uid])
		}
		if err := json.Unmarshal([]byte(checkpoint.JSON(saved)), &loaded); err != nil {
			t.Fatal(err)
		}
		for uid, flags := range want {
			if got, ok := loaded.Flags.at(uid); !ok || got != flags {
				t.Errorf("UID %d has %q, want %q", uid, got, flags)
			}
		}
	})
}

package imap

import (
	"testing"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/connectortest"
)

func TestConformance(t *testing.T) {
	eachKindOfServer(t, func(t *testing.T, settings []string) {
		connectortest.Run(t, func(t *testing.T) connectortest.Source {
			f := setup(t, settings...)
			f.options.DailyBytes = 1 << 20
			deliver := func(folder string, names ...string) (want []connectors.Message) {
				for _, name := range names {
					f.Deliver(folder, letter(name))
					want = append(want, connectors.Message{Kind: connectors.Email, ID: name + "@example.com", Subject: name})
				}
				return want
			}
			return connectortest.Source{
				New: func() connectors.Connector {
					f.restart()
					return f.connector()
				},
				Want: append(deliver(inbox, "a", "b", "c"), deliver("Work", "d")...),
				Add:  func() []connectors.Message { return append(deliver(inbox, "e"), deliver("Later", "f")...) },
			}
		})
	})
}

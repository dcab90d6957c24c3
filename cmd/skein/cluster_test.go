//go:build unix

package main

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/testkit/dovecottest"
	"github.com/skein/skein/internal/testkit/graphtest"
	"github.com/skein/skein/internal/testkit/neo4jtest"
)

// Traffic is the mails 0 to 3*wave-1, in five threads. Each answers one of the next wave if
// there is one, so a thread's pieces arrive apart and must merge.
const wave = 30

func trafficMail(n int) []byte {
	parent := n + wave + 5
	if parent >= 3*wave {
		parent = 2*wave + n%5
	}
	answers := fmt.Sprint(parent)
	if parent == n {
		answers = ""
	}
	mail := rawMail(fmt.Sprint(n), answers, fmt.Sprint("Mail number ", n))
	return bytes.Replace(mail, []byte("09:00:00"), fmt.Appendf(nil, "09:%02d:%02d", n/60, n%60), 1)
}

// A third of the mails come by IMAP, a third by webhook, and a third both ways.
func byIMAP(n int) bool    { return n%3 != 0 }
func byWebhook(n int) bool { return n%3 != 1 }

// A cluster is daemons behind a sender that tries one after another.
type cluster struct {
	*site
	dovecot      *dovecottest.Server
	daemons      []*process
	senders      sync.WaitGroup
	acknowledged atomic.Int64
}

// send delivers a wave, and calls midway while its webhooks are under way.
func (c *cluster) send(number int, midway func()) {
	for n := number * wave; n < (number+1)*wave; n++ {
		if byWebhook(n) {
			c.senders.Go(func() {
				for try := n / 3; c.Context().Err() == nil; try++ {
					if c.daemons[try%len(c.daemons)].post("hook", trafficMail(n))/100 == 2 {
						c.acknowledged.Add(1)
						return
					}
				}
			})
		}
		if byIMAP(n) {
			c.dovecot.Deliver([]string{"INBOX", "Sent"}[n%2], string(trafficMail(n)))
		}
		if n%wave == wave/2 {
			midway()
		}
	}
}

// awaitIMAP waits until that source has shown all its mail of the first so many waves.
func (s *site) awaitIMAP(waves int) {
	s.Helper()
	s.eventually("the mail from IMAP", func() bool {
		return len(slices.DeleteFunc(s.c.All(), func(m *model.Message) bool {
			return !slices.ContainsFunc(m.Sightings, func(seen model.Sighting) bool { return seen.Source == s.prefix+"imap" })
		})) == waves*wave*2/3
	})
}

// graph describes a collection without what its store, its name or the order of arrival decide.
func (s *site) graph() []string {
	lines := append(s.c.Shape(), s.run(0, "stats", "--json"))
	lines[len(lines)-1] = strings.ReplaceAll(lines[len(lines)-1], s.c.Name(), "")
	for _, m := range s.c.All() {
		lines = append(lines, fmt.Sprintf("%s says %q, with %d sightings", m.MessageID, m.OwnText, len(m.Sightings)))
	}
	return lines
}

func TestThreeDaemonsBuildTheGraphOfOne(t *testing.T) {
	shared := graphtest.Open(t, strings.Replace(neo4jtest.Server(t), "bolt", "neo4j", 1))
	dovecot := dovecottest.Start(t)
	dovecot.Create("Sent")
	config := "lease = '3s'\n" + hookSource + imapSource(dovecot) + "schedule = '@every 2s'\non_delete = 'remove'\n"
	c := &cluster{site: newSite(t, shared, config, "PASSWORD="+dovecot.Password), dovecot: dovecot}
	for range 3 {
		c.daemons = append(c.daemons, c.serve("--no-embed"))
	}
	t.Cleanup(c.senders.Wait)
	signal := func(p *process, s syscall.Signal) {
		if err := p.cmd.Process.Signal(s); err != nil {
			t.Fatal(err)
		}
	}
	deleted := dovecot.Deliver("INBOX", string(rawMail("deleted", "", "This one goes while a daemon sleeps.")))
	c.awaitMessages(1)

	killed := c.holder("imap", c.daemons...)
	c.send(0, func() { signal(killed, syscall.SIGKILL) })
	left := slices.DeleteFunc(slices.Clone(c.daemons), func(p *process) bool { return p == killed })

	paused := c.holder("imap", left...)
	c.send(1, func() { signal(paused, syscall.SIGSTOP) })
	last := left[1-slices.Index(left, paused)]
	c.holder("imap", last)
	dovecot.Expunge("INBOX", deleted)
	c.awaitIMAP(2)
	last.eventually("a webhook to be taken", func() bool { return last.post("hook", trafficMail(0))/100 == 2 })

	c.send(2, func() { signal(paused, syscall.SIGCONT) })
	c.eventually("every webhook to be acknowledged", func() bool { return c.acknowledged.Load() == 2*wave })
	c.awaitIMAP(3)
	c.awaitMessages(3 * wave)
	// The one that slept is of use again.
	last.stop()
	c.holder("imap", paused)
	paused.stop()

	single := newSite(t, shared, config, "PASSWORD="+dovecot.Password)
	p := single.serve("--no-embed")
	for n := range 3 * wave {
		if byWebhook(n) {
			p.eventually("a webhook to be taken", func() bool { return p.post("hook", trafficMail(n))/100 == 2 })
		}
	}
	single.awaitIMAP(3)
	p.stop()

	if diff := cmp.Diff(single.graph(), c.graph()); diff != "" {
		t.Errorf("the graphs differ (-one daemon +three):\n%s", diff)
	}
	if stats := c.run(0, "stats", "--json"); !strings.Contains(stats, `"messages":90,"threads":5,"reply_edges":85,"placeholders":0`) {
		t.Errorf("stats = %s", stats)
	}
	c.run(0, "check")
}

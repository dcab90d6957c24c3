package slack

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/testkit/slacktest"
)

// newGrid has two workspaces, each with a #general, and a channel that both share.
func newGrid(t *testing.T, teamID string) (*fixture, []post) {
	f := newFixture(t, Options{Token: slacktest.OrgToken, TeamID: teamID})
	f.workspace.CapPages(1, false)
	f.workspace.SetChannel(slacktest.Channel{ID: "C0LAB", Name: "general", Teams: []string{"T0LAB"}})
	f.workspace.SetChannel(slacktest.Channel{ID: "C0NEWS", Name: "news", Teams: []string{slacktest.Team, "T0LAB"}})
	return f, []post{
		f.say("office"),
		f.workspace.Post(post{Channel: "C0LAB", Text: "lab"}),
		f.workspace.Post(post{Channel: "C0NEWS", Text: "news"}),
	}
}

func TestAnOrgWideTokenReadsEveryWorkspace(t *testing.T) {
	f, _ := newGrid(t, "")
	f.sync()
	f.holds("office", "lab", "news")
	parts, err := f.Parts(t.Context(), f.cursor, f.emit)
	f.equal(err, nil)
	f.equal(parts, []connectors.Stream{{Name: "#general C0GENERAL"}, {Name: "#news"}, {Name: "#general C0LAB"}})
}

func TestTeamIDKeepsOtherWorkspacesOut(t *testing.T) {
	f, posts := newGrid(t, "T0LAB")
	for _, p := range posts {
		f.complete(f.receive(f.workspace.Event(p)))
	}
	f.holds("lab", "news")

	f.workspace.Calls()
	f.complete(f.receive(f.workspace.Event(f.say("office again"))))
	f.equal(f.workspace.Calls(), map[string]int{})

	clear(f.messages)
	f.sync()
	f.holds("lab", "news")
}

func TestAWrongTeamIDIsNamed(t *testing.T) {
	f, _ := newGrid(t, "T0TYPO")
	err := f.try()
	if !connectors.IsPermanent(err) || !strings.Contains(fmt.Sprint(err), "check team_id") {
		t.Errorf("got error %v", err)
	}
}

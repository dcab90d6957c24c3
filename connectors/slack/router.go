package slack

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/skein/skein/connectors/internal/slackjson"
)

const placeholder = "{channel}"

// Names are in lower case, so none looks like an id.
var channelID = regexp.MustCompile(`^[CGD][A-Z0-9]+$`)

// A router decides, for history and events alike, which channels are read and where they go.
type router struct {
	chosen slackjson.Channels
	routes map[string]string
	// patterns are the keys of routes, the most specific first.
	patterns []string
	fallback string
	// needsNames says that a channel's id is not enough to decide.
	needsNames bool
}

func newRouter(o Options) (router, error) {
	r := router{
		chosen: slackjson.Channels{
			Include: slices.Clone(o.Channels), Exclude: slices.Clone(o.ExcludeChannels), Private: o.Private, Direct: o.Direct,
		},
		routes:     maps.Clone(o.Routes),
		patterns:   slices.SortedFunc(maps.Keys(o.Routes), bySpecificity),
		fallback:   o.Collection,
		needsNames: o.TeamID != "",
	}
	for _, pattern := range slices.Concat(o.Channels, o.ExcludeChannels, r.patterns) {
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
			return r, fmt.Errorf(`%q is no channel; give an id, a name, or a pattern such as "eng-*"`, pattern)
		}
		r.needsNames = r.needsNames || !channelID.MatchString(pattern)
	}
	for _, collection := range append(slices.Sorted(maps.Values(o.Routes)), o.Collection) {
		if strings.ContainsAny(strings.ReplaceAll(collection, placeholder, ""), "{}") {
			return r, fmt.Errorf("collection %q has an unknown placeholder; use %s", collection, placeholder)
		}
		r.needsNames = r.needsNames || strings.Contains(collection, placeholder)
	}
	return r, nil
}

func bySpecificity(a, b string) int {
	rank := func(pattern string) int {
		switch {
		case channelID.MatchString(pattern):
			return 0
		case !strings.ContainsAny(pattern, "*?["):
			return 1
		}
		return 2
	}
	return cmp.Or(rank(a)-rank(b), len(b)-len(a), strings.Compare(a, b))
}

func (r router) route(c slackjson.Channel) (collection string, chosen bool) {
	collection = r.fallback
	if i := slices.IndexFunc(r.patterns, c.Matches); i >= 0 {
		collection = r.routes[r.patterns[i]]
	}
	return strings.ReplaceAll(collection, placeholder, cmp.Or(c.Name, c.ID)), r.chosen.LeavesOut(c) == ""
}

// admitsKind judges a channel by whether it is private or direct alone.
func (r router) admitsKind(c slackjson.Channel) bool {
	return slackjson.Channels{Private: r.chosen.Private, Direct: r.chosen.Direct}.LeavesOut(c) == ""
}

// kinds returns the types of channel to list. It names only those that are read, since each needs its own scope.
func (r router) kinds() string {
	kinds := "public_channel"
	if r.chosen.Private {
		kinds += ",private_channel"
	}
	if r.chosen.Direct {
		kinds += ",mpim,im"
	}
	return kinds
}

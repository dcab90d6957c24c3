package slack

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skein/skein/connectors/internal/slackjson"
)

// userLifetime is how long a user's name and address are taken to hold.
const userLifetime = 24 * time.Hour

// A directory caches the names behind ids. It asks for users one by one, since a large
// workspace has far more members than writers.
type directory struct {
	users  sync.Map // of knownUser, by id
	listed atomic.Pointer[channelList]
	// relisting lets the events of a new channel share one listing.
	relisting sync.Mutex
	// foreign holds the ids of channels that turned out to be another workspace's than the chosen one.
	foreign sync.Map
}

type knownUser struct {
	slackjson.User
	asked time.Time
}

// A channelList is the latest listing of channels.
type channelList struct {
	byID, byPart map[string]slackjson.Channel
	// titles counts the channels of each title. In an organization, every workspace has a #general.
	titles map[string]int
}

func newChannelList(channels []slackjson.Channel) *channelList {
	r := &channelList{byID: map[string]slackjson.Channel{}, byPart: map[string]slackjson.Channel{}, titles: map[string]int{}}
	for _, channel := range channels {
		r.titles[channel.Title()]++
	}
	for _, channel := range channels {
		r.byID[channel.ID] = channel
		r.byPart[r.partName(channel)] = channel
	}
	return r
}

// partName is the channel's title, followed by its id if another channel has the same title.
func (r channelList) partName(channel slackjson.Channel) string {
	if r.titles[channel.Title()] > 1 {
		return channel.Title() + " " + channel.ID
	}
	return channel.Title()
}

func (d *directory) channels() channelList {
	if r := d.listed.Load(); r != nil {
		return *r
	}
	return channelList{}
}

func (c *Connector) listChannels(ctx context.Context) ([]slackjson.Channel, error) {
	channels, err := c.api.channels(ctx, c.router.kinds(), c.teamID)
	if err != nil {
		return nil, err
	}
	c.names.listed.Store(newChannelList(channels))
	return channels, nil
}

// learnChannel lists the channels again, unless the one with this id is known, or known to be foreign.
func (c *Connector) learnChannel(ctx context.Context, id string) error {
	c.names.relisting.Lock()
	defer c.names.relisting.Unlock()
	_, known := c.names.channels().byID[id]
	_, foreign := c.names.foreign.Load(id)
	if known || foreign {
		return nil
	}
	if _, err := c.listChannels(ctx); err != nil {
		return err
	}
	_, known = c.names.channels().byID[id]
	if !known && c.teamID != "" {
		c.names.foreign.Store(id, true)
	}
	return nil
}

// A lookup serves the conversion of one message, and records whether a user's name was missing.
type lookup struct {
	*directory
	// ask gets a user who is not remembered. It is nil where no I/O is allowed.
	ask    func(id string) (slackjson.User, error)
	missed bool
	err    error
}

func (l *lookup) User(id string) slackjson.User {
	remembered, _ := l.users.Load(id)
	known, ok := remembered.(knownUser)
	if ok && time.Since(known.asked) < userLifetime {
		return known.User
	}
	if l.ask == nil || l.err != nil {
		l.missed = true
		return known.User
	}
	known.User, l.err = l.ask(id)
	if l.err == nil {
		l.users.Store(id, knownUser{known.User, time.Now()})
	}
	return known.User
}

func (l *lookup) PublicChannel(id string) string {
	if channel := l.channels().byID[id]; channel.IsPublic() {
		return channel.Name
	}
	return ""
}

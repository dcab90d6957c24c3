package slack

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/slackjson"
)

var errMalformed = errors.New("the body is not an event of Slack's")

// An event reports a new, edited or deleted message.
type event struct {
	channel slackjson.Channel
	row     slackjson.Row
}

// Receive reads a delivery of the Events API. Events carry ids alone, so a message
// with names that are not yet known is partial, and is left for Fetch to complete.
func (c *Connector) Receive(_ string, body []byte) (connectors.Event, error) {
	var envelope struct {
		Type      string          `json:"type"`
		Challenge string          `json:"challenge"`
		Event     json.RawMessage `json:"event"`
	}
	if json.Unmarshal(body, &envelope) != nil || envelope.Type == "" {
		return connectors.Event{}, errMalformed
	}
	if envelope.Type == "url_verification" {
		return connectors.Event{Answer: envelope.Challenge}, nil
	}
	if envelope.Type != "event_callback" {
		return connectors.Event{}, nil
	}
	e, err := parseEvent(envelope.Event)
	if err != nil || !c.matters(e) {
		return connectors.Event{}, err
	}

	channel, listed := c.describe(e.channel)
	collection, chosen := c.router.route(channel)
	item := connectors.Item{Collection: collection, Place: channel.ID, ProviderID: e.row.TS.String(), Hint: string(envelope.Event)}
	if !listed && c.router.needsNames {
		return connectors.Event{Fetch: []connectors.Item{item}}, nil // The collection depends on the channel's name.
	}
	if !chosen {
		return connectors.Event{}, nil
	}
	batch, complete := c.convertOffline(channel, listed, &e.row)
	batch.Stream.Collection = collection
	if complete || c.api.token == "" {
		return connectors.Event{Batch: batch}, nil
	}
	return connectors.Event{Batch: batch, Fetch: []connectors.Item{item}}, nil
}

// convertOffline converts a row without I/O. complete is false if a name or a file is still to be fetched.
func (c *Connector) convertOffline(channel slackjson.Channel, listed bool, r *slackjson.Row) (b connectors.Batch, complete bool) {
	if gone := r.Deletes(); gone != 0 {
		return connectors.Batch{Deleted: []connectors.Deletion{channel.Deletion(gone)}}, true
	}
	names := lookup{directory: &c.names}
	m := channel.Message(r, &names)
	needsDownload := slices.ContainsFunc(r.Files(), func(f slackjson.File) bool { return c.api.textLink(f) != nil })
	complete = listed && !names.missed && !needsDownload && !r.HasFileStubs()
	m.Partial = m.Partial || !complete
	return connectors.Batch{Messages: []connectors.Message{m}}, complete
}

// Fetch completes an event with names and files. The item's hint is the event itself,
// so that no request for history is needed: Slack may allow only one a minute.
func (c *Connector) Fetch(ctx context.Context, item connectors.Item) (b connectors.Batch, _ error) {
	e, err := parseEvent([]byte(item.Hint))
	if err != nil {
		return b, connectors.Permanent(err)
	}
	if c.api.token == "" {
		return b, errors.New("the source has no token; give it one to look up names")
	}
	if err := c.learnChannel(ctx, e.channel.ID); err != nil {
		return b, err
	}
	channel, listed := c.describe(e.channel)
	collection, chosen := c.router.route(channel)
	if !listed && c.teamID != "" {
		return b, nil // An org-wide app gets the events of all its workspaces.
	}
	if !listed && c.router.needsNames {
		return b, connectors.Permanent(errors.New("the token does not see the event's channel; check that it is of the same workspace and app"))
	}
	if !chosen {
		return b, nil
	}
	b.Stream.Collection = collection
	err = c.add(ctx, &b, channel, &e.row)
	for i := range b.Messages {
		b.Messages[i].Partial = b.Messages[i].Partial || !listed
	}
	return b, err
}

// parseEvent returns the zero event for one that is not about a message.
func parseEvent(data []byte) (e event, _ error) {
	var kind struct{ Type string }
	if json.Unmarshal(data, &kind) != nil {
		return e, errMalformed
	}
	if kind.Type != "message" {
		return e, nil
	}
	var outer struct {
		Channel     string        `json:"channel"`
		ChannelType string        `json:"channel_type"`
		Changed     slackjson.Row `json:"message"`
	}
	if json.Unmarshal(data, &outer) != nil || json.Unmarshal(data, &e.row) != nil || outer.Channel == "" {
		return event{}, errMalformed
	}
	if e.row.Subtype == "message_changed" {
		e.row = outer.Changed
	}
	e.channel.ID = outer.Channel
	switch outer.ChannelType {
	case "channel":
	case "im", "app_home":
		e.channel.IM = true
	case "mpim":
		e.channel.GroupIM = true
	default:
		e.channel.Private = true
	}
	return e, nil
}

func (c *Connector) matters(e event) bool {
	return (e.row.Deletes() != 0 || e.row.IsMessage() && e.row.TS >= c.since) && c.router.admitsKind(e.channel)
}

// describe adds what the latest listing says of an event's channel.
func (c *Connector) describe(channel slackjson.Channel) (_ slackjson.Channel, listed bool) {
	if known, ok := c.names.channels().byID[channel.ID]; ok {
		return known, true
	}
	return channel, false
}

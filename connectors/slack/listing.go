package slack

import (
	"context"
	"net/url"
	"strconv"

	"github.com/skein/skein/connectors/internal/slackjson"
)

type team struct {
	ID string `json:"id"`
}

// channels lists the channels of one workspace or, without a teamID, of all that the token reaches.
func (c client) channels(ctx context.Context, kinds, teamID string) ([]slackjson.Channel, error) {
	channels, err := c.teamChannels(ctx, kinds, teamID)
	if teamID == "" && hasCode(err, "missing_argument") {
		// The token is an Enterprise Grid organization's, and must name a workspace.
		return c.orgChannels(ctx, kinds)
	}
	return channels, err
}

func (c client) teamChannels(ctx context.Context, kinds, teamID string) ([]slackjson.Channel, error) {
	query := url.Values{"types": {kinds}}
	if teamID != "" {
		query.Set("team_id", teamID)
	}
	var channels []slackjson.Channel
	err := c.eachPage(ctx, "conversations.list", query, func(a response) { channels = append(channels, a.Channels...) })
	return channels, err
}

// orgChannels returns each channel once, though several workspaces may share it.
func (c client) orgChannels(ctx context.Context, kinds string) ([]slackjson.Channel, error) {
	var teams []team
	err := c.eachPage(ctx, "auth.teams.list", url.Values{}, func(a response) { teams = append(teams, a.Teams...) })
	if err != nil {
		return nil, err
	}
	var all []slackjson.Channel
	seen := map[string]bool{}
	for _, team := range teams {
		channels, err := c.teamChannels(ctx, kinds, team.ID)
		if err != nil {
			return nil, err
		}
		for _, channel := range channels {
			if !seen[channel.ID] {
				seen[channel.ID] = true
				all = append(all, channel)
			}
		}
	}
	return all, nil
}

// eachPage calls a method until its list ends.
func (c client) eachPage(ctx context.Context, method string, query url.Values, visit func(response)) error {
	query.Set("limit", strconv.Itoa(listSize))
	for {
		a, err := c.call(ctx, method, query)
		if err != nil {
			return err
		}
		visit(a)
		if a.Metadata.Next == "" {
			return nil
		}
		query.Set("cursor", a.Metadata.Next)
	}
}

package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/slackjson"
)

// Probe lists the channels and tries the token's scopes on one page of history for each
// kind of channel. It returns a summary, warnings, and the errors, joined.
func (c *Connector) Probe(ctx context.Context) (found string, warnings []string, _ error) {
	parts, err := c.Parts(ctx, nil, nil)
	if err != nil {
		return "", nil, err
	}
	var (
		faults   []error
		outside  []string
		readable int
		tried    = map[[3]bool]bool{} // Each kind needs a scope of its own.
	)
	for _, part := range parts {
		channel, listed := c.names.channels().byPart[part.Name]
		switch kind := [3]bool{channel.IsPublic(), channel.IM, channel.GroupIM}; {
		case !listed:
			faults = append(faults, fmt.Errorf("%s: %s", part.Name, notVisible))
		case c.api.mustJoin(channel):
			outside = append(outside, part.Name)
		default:
			readable++
			if !tried[kind] {
				tried[kind] = true
				more, err := c.sample(ctx, channel)
				warnings = append(warnings, more...)
				faults = append(faults, err)
			}
		}
	}
	if len(outside) > 0 {
		warnings = append(warnings, fmt.Sprintf("%s: %s", abbreviate(outside), notJoined))
	}
	return fmt.Sprintf("channels to read: %d", readable), warnings, errors.Join(faults...)
}

// sample reads one message of a channel, with its author, and with a file if any has one.
func (c *Connector) sample(ctx context.Context, channel slackjson.Channel) (warnings []string, _ error) {
	var batch connectors.Batch
	page, err := c.api.newest(ctx, channel.ID, 0)
	rows := slices.DeleteFunc(page.rows, func(r slackjson.Row) bool { return !r.IsMessage() })
	if len(rows) > 0 {
		row := slices.MaxFunc(rows, func(a, b slackjson.Row) int { return cmp.Compare(len(a.Files()), len(b.Files())) })
		err = c.add(ctx, &batch, channel, &row)
	}
	if err == nil && c.seesNoAddresses(ctx, rows) {
		warnings = append(warnings, channel.Title()+": "+noAddresses)
	}
	for _, reject := range batch.Rejects {
		warnings = append(warnings, channel.Title()+": "+reject.Cause)
	}
	if connectors.RetryDelay(err) > 0 {
		return append(warnings, channel.Title()+": Slack limits the rate, so its scopes were not tried; try again in a minute"), nil
	}
	if err != nil {
		return warnings, fmt.Errorf("%s: %w", channel.Title(), err)
	}
	return slices.Compact(warnings), nil
}

const noAddresses = "Slack gives no email address for its writers, so they are not joined to their mail; " +
	"add the scope users:read.email to the app, and install that again"

// seesNoAddresses reports whether Slack gives no address for the people who wrote the rows.
// Without the scope it leaves addresses out and says nothing. It also does so for members
// of other organizations, so several people are tried.
func (c *Connector) seesNoAddresses(ctx context.Context, rows []slackjson.Row) bool {
	const mostTried = 5
	tried := map[string]bool{}
	for _, r := range rows {
		isPerson := r.User != "" && r.User != "USLACKBOT" && r.BotID == ""
		if !isPerson || tried[r.User] || len(tried) == mostTried {
			continue
		}
		tried[r.User] = true
		user, err := c.api.user(ctx, r.User)
		if err != nil || user.Profile.Email != "" {
			return false
		}
	}
	return len(tried) > 0
}

func abbreviate(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

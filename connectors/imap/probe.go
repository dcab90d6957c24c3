package imap

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/skein/skein/connectors"
)

// Probe signs in and opens each chosen folder, without reading any mail. It returns
// a summary, warnings, and the errors of all folders, joined.
func (c *Connector) Probe(ctx context.Context) (found string, warnings []string, _ error) {
	parts, err := c.Parts(ctx,
		func(context.Context, connectors.Stream) (string, error) { return "", nil },
		func(context.Context, connectors.Batch) error { return nil })
	if err != nil {
		return "", nil, err
	}
	var (
		faults []error
		mails  int
	)
	for _, part := range parts {
		n, err := c.size(ctx, part.Name)
		if c.pool.noteQuirk(err) {
			n, err = c.size(ctx, part.Name)
		}
		mails += n
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", part.Name, err))
			if affectsAll(ctx, err) {
				break
			}
		}
	}
	found = fmt.Sprintf("signed in as %s; folders: %d, mails: %d", c.options.Username, len(parts), mails)
	return found, c.warnings(), errors.Join(faults...)
}

func (c *Connector) size(ctx context.Context, name string) (int, error) {
	if _, err := c.folder(ctx, name); err != nil {
		return 0, err
	}
	box, err := c.pool.open(ctx, name)
	if errors.Is(err, errRefused) {
		return 0, fmt.Errorf("%w; get the right to read it, or add it to exclude_folders", err)
	} else if err != nil {
		return 0, err
	}
	defer box.release()
	return int(box.NumMessages), nil
}

// warnings names the exclusions that match no folder, since a typo there silently lets mail in.
func (c *Connector) warnings() (warnings []string) {
	all := *c.folders.Load()
	for _, pattern := range c.options.ExcludeFolders {
		if !slices.ContainsFunc(all, func(f folder) bool { return f.matches(pattern) }) {
			warnings = append(warnings, fmt.Sprintf("exclude_folders has %q, which matches no folder; choose from %s", pattern, listNames(all)))
		}
	}
	return warnings
}

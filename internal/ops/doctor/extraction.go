package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/skein/skein/internal/followers/extract"
	"github.com/skein/skein/internal/store"
)

// checkExtraction asks the language model about a greeting, and says what keeps extraction from its work. It sends no mail.
func checkExtraction(ctx context.Context, s extract.Settings, handle *store.Handle) outcome {
	if err := s.Probe(ctx); err != nil {
		return outcome{err: err}
	}
	o := outcome{found: fmt.Sprintf("%s answers at %s", s.Model, s.URL)}
	if handle == nil {
		return o
	}
	ledger, err := extract.ReadLedger(ctx, handle.System(), time.Now())
	if err != nil {
		return outcome{err: err}
	}
	o.found += fmt.Sprintf(", and %d of today's %d tokens are spent", ledger.Spent, s.WithDefaults().DailyTokens)
	names, err := handle.Collections(ctx)
	if err != nil {
		return outcome{err: err}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !s.Covers(name) })
	if len(names) == 0 {
		o.warnings = append(o.warnings, "the store has none of its collections; check their names, unless mail is yet to come")
	}
	for _, name := range names {
		c, err := handle.Collection(name)
		if err != nil {
			return outcome{err: err}
		}
		aside, err := extract.ListSetAside(ctx, c)
		if err != nil {
			return outcome{err: err}
		}
		if len(aside) > 0 {
			o.warnings = append(o.warnings,
				fmt.Sprintf("threads set aside in %q: %d; `skein extract --dry-run` lists them, and --retry tries again", name, len(aside)))
		}
	}
	return o
}

package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/server/daemon"
	"github.com/skein/skein/internal/sources/journal"
	"github.com/skein/skein/internal/sources/runner"
	"github.com/skein/skein/internal/store/lease"
)

func (a *app) runsCommand() *cobra.Command {
	var limit uint
	cmd := &cobra.Command{
		Use:   "runs [SOURCE]",
		Short: "Show how the sources are, and their latest runs",
		Long: `Runs shows each inbox's or folder's last success, next run and error, the failing
ones first, then which process holds each source, and then the latest runs. It
covers all collections.`,
		Example:           "  skein runs\n  skein runs work --limit 50 --json",
		Args:              needs(0, 1, "at most one source's name"),
		ValidArgsFunction: a.completeSources,
		RunE: a.withCollection(func(ctx context.Context, args []string) error {
			source := strings.Join(args, "")
			parts, err := journal.Parts(ctx, a.handle().System(), source)
			if err != nil {
				return err
			}
			if len(parts) == 0 && source != "" && a.config.Sources[source] == nil {
				return fmt.Errorf("no source called %q has run; `skein runs` lists those that have", source)
			}
			runs, err := journal.Runs(ctx, a.handle().System(), source)
			if err != nil {
				return err
			}
			runs = runs[:min(uint(len(runs)), limit)]
			processes, err := a.processes(ctx, source)
			if err != nil {
				return err
			}
			a.flagRemoved(parts, processes)
			return a.print(map[string]any{"parts": parts, "processes": processes, "runs": runs}, func(p *printer) {
				if len(parts) == 0 {
					notef("Nothing has run yet; `skein sync` and `skein serve` run the sources.")
					return
				}
				p.parts(parts)
				p.linef("")
				p.processes(processes)
				p.runs(runs)
			})
		}),
	}
	cmd.Flags().UintVarP(&limit, "limit", "n", 20, "most runs to show")
	return cmd
}

// daemonConfig returns what a daemon needs to tell which sources have been removed.
func (a *app) daemonConfig() daemon.Config {
	c := daemon.Config{File: a.config.File, Collections: []string{a.collection.Name()}}
	if absolute, err := filepath.Abs(c.File); err == nil && c.File != "" {
		c.File = absolute
	}
	for name, source := range a.config.Sources {
		c.Sources = append(c.Sources, name)
		if source.Collection != "" {
			c.Collections = append(c.Collections, source.Collection)
		}
	}
	return c
}

// flagRemoved flags the sources that the config lacks and no process runs. A daemon records
// that when it starts, but a store that only `skein sync` feeds has no daemon.
func (a *app) flagRemoved(parts []journal.Part, processes []processRow) {
	config := a.daemonConfig()
	if config.File == "" {
		return
	}
	known := config.Sources
	for _, process := range processes {
		known = append(known, process.Sources...)
	}
	for i, part := range parts {
		if (part.Config == "" || config.Had(part)) && !slices.Contains(known, part.Source) {
			parts[i].Removed = true
		}
	}
}

// A processRow is a process on the store, as users see it.
type processRow struct {
	Host string `json:"host"`
	PID  int    `json:"pid"`
	// Address is empty for a command.
	Address string    `json:"address,omitempty"`
	Seen    time.Time `json:"seen"`
	Silent  bool      `json:"silent,omitempty"`
	Sources []string  `json:"sources"`
}

// processes returns the one that holds a source, or all for "".
func (a *app) processes(ctx context.Context, source string) ([]processRow, error) {
	holders, err := lease.Holders(ctx, a.handle().System())
	processes := []processRow{}
	for _, h := range holders {
		if sources := runner.SourcesOf(h); source == "" || slices.Contains(sources, source) {
			processes = append(processes, processRow{h.Host, h.PID, h.Address, h.Seen, h.Silent(time.Now()), sources})
		}
	}
	return processes, err
}

func (p *printer) processes(processes []processRow) {
	var rows [][]string
	for _, w := range processes {
		seen := moment(w.Seen, "")
		if w.Silent {
			seen += " (silent)"
		}
		rows = append(rows, []string{w.Host, fmt.Sprint(w.PID), cmp.Or(w.Address, "(a command)"), seen, cmp.Or(strings.Join(w.Sources, ", "), "none")})
	}
	if len(rows) > 0 {
		p.table([]string{"HOST", "PID", "LISTENS ON", "LAST SEEN", "HOLDS"}, rows)
		p.linef("")
	}
}

func (p *printer) parts(parts []journal.Part) {
	var failing, others [][]string
	for _, part := range parts {
		next := moment(part.NextRun, "not planned")
		if !part.NextRun.IsZero() && time.Since(part.NextRun) > time.Minute {
			next += " (overdue)"
		}
		row := []string{partName(part), moment(part.LastSuccess, "never"), next}
		switch {
		case part.Removed:
			others = append(others, append(row, "not in the config, so no longer synced"))
		case part.Permanent:
			failing = append(failing, append(row, "NEEDS YOU: "+part.Error))
		case part.Error != "":
			failing = append(failing, append(row, "FAILING: "+part.Error))
		default:
			others = append(others, append(row, cmp.Or(noteOf(part), "ok")))
		}
	}
	p.table([]string{"SOURCE", "LAST SUCCESS", "NEXT RUN", "STATE"}, append(failing, others...))
}

func (p *printer) runs(runs []journal.Run) {
	var rows [][]string
	for _, r := range runs {
		took := r.Finished.Sub(r.Started).Round(10 * time.Millisecond).String()
		if r.Abandoned(time.Now()) {
			took = "died"
		} else if r.Finished.IsZero() {
			took = "running"
		}
		rows = append(rows, []string{r.Source, moment(r.Started, ""), r.Trigger, took, r.ID, outcome(r)})
	}
	p.table([]string{"RUN OF", "STARTED", "BY", "TOOK", "ID", "RESULT"}, rows)
}

func (p *printer) table(heads []string, rows [][]string) {
	columns := tabwriter.NewWriter(p, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{heads}, rows...) {
		fmt.Fprintln(columns, oneLine(strings.Join(row, "\t")))
	}
	columns.Flush()
}

func outcome(r journal.Run) string {
	text := counts(r.Summary)
	if r.Removed > 0 {
		text += fmt.Sprintf(", %d removed", r.Removed)
	}
	if r.Untried {
		text += "; not tried, and still failing: " + r.Error
	} else if r.Error != "" {
		text += "; FAILED: " + r.Error
	}
	return text
}

func partName(p journal.Part) string {
	if p.Webhooks {
		return p.Source + " (webhooks)"
	}
	return strings.TrimSpace(p.Source + " " + p.Name)
}

func noteOf(p journal.Part) string {
	if p.HeldDeletions > 0 {
		return fmt.Sprintf("%s gone from the source, and kept until `skein sync %s --confirm-deletions` finds every part in order",
			count(p.HeldDeletions, "message"), p.Source)
	}
	return p.Note
}

func moment(t time.Time, otherwise string) string {
	if t.IsZero() {
		return otherwise
	}
	return t.Format(time.RFC3339)
}

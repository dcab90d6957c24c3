package console

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/service"
)

// confirmWord is what must be typed to go ahead.
const confirmWord = "forget"

type forgetPage struct {
	forget.Target
	Types []string
	// Several says that the key administers more than this collection.
	Several, Everywhere bool
	// Name describes the target in words.
	Name     string
	Reports  []report
	Approval string
	Done     bool
}

// A report adds those of a collection's counts that are not 0.
type report struct {
	forget.Report
	Counts []countRow
}

type countRow struct {
	Name                string
	Predicted, Observed int
}

func newForgetPage(v *visit) *forgetPage {
	key := v.Key()
	isBlank := func(phrase string) bool { return strings.TrimSpace(phrase) == "" }
	return &forgetPage{
		Target: forget.Target{
			Type:    v.field("type"),
			ID:      v.field("id"),
			Include: v.form["include"],
			Redact:  v.form["redact"],
			Phrases: slices.DeleteFunc(slices.Clone(v.form["phrase"]), isBlank),
		},
		Types:      forget.Types,
		Several:    len(key.Collections(keys.Admin)) > 1,
		Everywhere: v.field("everywhere") != "",
	}
}

func previewForget(ctx context.Context, v *visit) (any, error) {
	page := newForgetPage(v)
	if page.Type == "" {
		return page, nil
	}
	return page, page.preview(ctx, v)
}

// confirmForget carries out a previewed forget. It also previews again after a choice among the
// mentions, since their ids may be too many for a URL.
func confirmForget(ctx context.Context, v *visit) (any, error) {
	page := newForgetPage(v)
	approval := v.field("approval")
	if approval == "" || v.field("preview") != "" {
		return page, page.preview(ctx, v)
	}
	if !strings.EqualFold(v.field("consent"), confirmWord) {
		return page, cmp.Or(page.preview(ctx, v), invalid("nothing was changed; type `"+confirmWord+"` to go ahead"))
	}
	done, err := v.Forget(ctx, v.collection, page.Target, page.Everywhere, service.Consent{Approval: approval})
	if err != nil {
		return page, cmp.Or(page.preview(ctx, v), err)
	}
	page.Reports = reportsOf(done)
	page.Done = true
	return page, nil
}

func (p *forgetPage) preview(ctx context.Context, v *visit) error {
	predicted, err := v.Forget(ctx, v.collection, p.Target, p.Everywhere, service.Consent{DryRun: true})
	if err != nil {
		return err
	}
	p.Reports = reportsOf(predicted)
	p.Approval = predicted.Approval
	p.Name = v.describe(ctx, p.Target)
	return nil
}

// HasMentions reports whether there are any to choose from.
func (p *forgetPage) HasMentions() bool {
	return slices.ContainsFunc(p.Reports, func(r report) bool { return len(r.Mentions) > 0 })
}

// describe names a target in words. It returns "" for one that cannot be read.
func (v *visit) describe(ctx context.Context, t forget.Target) string {
	first := service.Request{Collection: v.collection, Limit: 1}
	switch t.Type {
	case "message":
		m, err := v.Message(ctx, first, t.ID)
		if err != nil {
			m, err = v.Held(ctx, v.collection, t.ID)
		}
		if err == nil {
			return nameOf(m.From) + ": " + cmp.Or(m.Subject, m.OwnText)
		}
	case "thread":
		if thread, err := v.Thread(ctx, first, t.ID); err == nil {
			return thread.Subject
		}
	case "person":
		if person, err := v.Person(ctx, first, t.ID); err == nil {
			var addresses []string
			for _, h := range person.Handles {
				addresses = append(addresses, cmp.Or(h.Address, h.Name))
			}
			return strings.TrimPrefix(person.Name+": "+strings.Join(addresses, ", "), ": ")
		}
	case "memory":
		if m, err := v.Memory(ctx, v.collection, t.ID); err == nil {
			return m.Text
		}
	}
	return ""
}

func reportsOf(all service.Reports) (reports []report) {
	for _, r := range all.Reports {
		shown := report{Report: r}
		observed := cmp.Or(r.Observed, &forget.Effect{}).Counts()
		for i, predicted := range r.Predicted.Counts() {
			if predicted.N+observed[i].N > 0 {
				shown.Counts = append(shown.Counts, countRow{Name: predicted.Name, Predicted: predicted.N, Observed: observed[i].N})
			}
		}
		reports = append(reports, shown)
	}
	return reports
}

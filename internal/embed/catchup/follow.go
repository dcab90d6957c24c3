package catchup

import (
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/embed/backlog"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/feed"
)

// clearPerStep is how many records of a former model one transaction deletes.
const clearPerStep = 2000

// A job keeps the records of one kind in step with the messages.
type job struct {
	// key is that of its derivation.
	key  string
	kind model.RecordKind
	// derive works out what follows from some changes. It may fill in the derivation.
	derive func(ctx context.Context, d *model.Derivation, changes []feed.Change) (result, error)
}

// A result is what a job has derived, without a lock.
type result struct {
	// basis has the messages as they were read. The result is dropped if one has changed by the commit.
	basis []*model.Message
	// records is called in that commit.
	records func(context.Context, store.Reader) ([]model.Record, error)
	threads int
}

// recordsResult returns the result that writes some records as they are.
func recordsResult(basis []*model.Message, records []model.Record) result {
	return result{basis: basis, records: func(context.Context, store.Reader) ([]model.Record, error) { return records, nil }}
}

// changeset returns nil if the result's messages have changed.
func (res result) changeset(ctx context.Context, r store.Reader) (*model.Changeset, error) {
	unchanged, err := store.AreUnchanged(ctx, r, res.basis)
	if err != nil || !unchanged {
		return nil, err
	}
	records, err := res.records(ctx, r)
	return &model.Changeset{Records: slices.Clone(records)}, err
}

// follow does a job for up to most changes.
func (w Worker) follow(ctx context.Context, c store.Collection, j job, most int) (Step, error) {
	d, err := derivation(ctx, c, j.key)
	if err != nil {
		return Step{}, err
	}
	if d == nil {
		return Step{More: true}, j.begin(ctx, c)
	}
	page, err := feed.ReadOrRestart(ctx, c, feed.Cursor(d.Cursor), most)
	if err != nil || string(page.Next) == d.Cursor {
		return Step{}, err
	}
	isMine, release, err := w.reserve(ctx, c, j.key)
	if err != nil || !isMine {
		return Step{}, err
	}
	defer release()

	before := *d
	derived, err := j.derive(ctx, d, page.Changes)
	if err != nil {
		return Step{}, err
	}
	d.Cursor = string(page.Next)
	committed, err := w.commit(ctx, c, j, before, *d, derived)
	if err != nil || !committed {
		return Step{More: true}, err
	}
	return Step{Threads: derived.threads, Changes: len(page.Changes), More: len(page.Changes) > 0}, nil
}

// begin deletes some records that a former model has left. Once there are none, it starts the derivation.
func (j job) begin(ctx context.Context, c store.Collection) error {
	return c.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		d, err := derivation(ctx, r, j.key)
		if err != nil || d != nil {
			return nil, err
		}
		records, err := store.Deletions(ctx, r, j.kind, "", clearPerStep)
		if err != nil {
			return nil, err
		}
		if len(records) < clearPerStep {
			records = append(records, model.JSONRecord(model.DerivationRecord, j.key, model.Derivation{}))
		}
		return &model.Changeset{Records: records}, nil
	})
}

// reserve keeps other processes from doing the same step.
func (w Worker) reserve(ctx context.Context, c store.Collection, key string) (isMine bool, release func(), _ error) {
	if w.Member == nil {
		return true, func() {}, nil
	}
	queue := model.Digest(c.Name(), "derive", key)
	err := w.Member.Reserve(ctx, queue, func(_ context.Context, taken map[model.ID]bool) ([]model.ID, error) {
		isMine = len(taken) == 0
		if !isMine {
			return nil, nil
		}
		return []model.ID{model.None}, nil // The queue has only this one item.
	})
	// If releasing fails, the reservation still ends with the next one, or with the process.
	return isMine, func() { _ = w.Member.Unreserve(ctx) }, err
}

// commit stores a result and moves the derivation on, unless that or the result's messages have changed meanwhile.
func (w Worker) commit(
	ctx context.Context, c store.Collection, j job, before, after model.Derivation, derived result,
) (committed bool, _ error) {
	err := c.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		committed = false
		state, err := r.State(ctx)
		if err != nil || state.Embedding.Model != w.Model.Model() {
			return nil, err
		}
		current, err := derivation(ctx, r, j.key)
		if err != nil || current == nil || current.Cursor != before.Cursor || current.Model != before.Model {
			return nil, err
		}
		changes, err := derived.changeset(ctx, r)
		if err != nil || changes == nil {
			return nil, err
		}
		committed = true
		changes.Records = append(changes.Records, model.JSONRecord(model.DerivationRecord, j.key, after))
		return changes, nil
	})
	return committed, err
}

// derivation returns nil if the collection has none under the key.
func derivation(ctx context.Context, r store.Reader, key string) (*model.Derivation, error) {
	return store.Get[*model.Derivation](ctx, r, model.DerivationRecord, key)
}

// canDerive reports whether there is anything to derive. There is not before the first chunk's vector.
func canDerive(state store.State) bool { return state.Embedding.Model != "" && state.Messages > 0 }

// isReady reports whether the worker can derive from a collection. It is an error if that has another model.
func (w Worker) isReady(ctx context.Context, c store.Collection) (bool, error) {
	state, err := c.State(ctx)
	if err != nil || !canDerive(state) {
		return false, err
	}
	return true, backlog.CheckModel(state.Embedding, w.Model.Model())
}

// isBehind reports whether a derivation has changes to take in.
func isBehind(ctx context.Context, c store.Collection, key string) (bool, error) {
	state, err := c.State(ctx)
	if err != nil || !canDerive(state) {
		return false, err
	}
	d, err := derivation(ctx, c, key)
	if err != nil || d == nil {
		return true, err
	}
	end, err := store.FeedEnd(ctx, c)
	return !feed.Cursor(d.Cursor).IsAt(end), err
}

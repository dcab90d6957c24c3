package transfer

import (
	"cmp"
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/threading"
	"github.com/skein/skein/internal/embed/catchup"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/index"
)

const (
	// A batch has batchMessages messages. To complete a thread it may grow, up to maxBatchMessages.
	batchMessages    = 250
	maxBatchMessages = 1000
	batchVectors     = 2000
)

// eachBatch calls visit for some of the source's messages, together with the whole threads of
// those that are new. A thread that arrives at once can keep its id.
func (p *pair) eachBatch(ctx context.Context, messages, fresh []*model.Message, visit func(ids []model.ID) error) error {
	q := store.Selection{IDs: model.IDsOf(messages)}
	for _, m := range fresh {
		q.Threads = append(q.Threads, m.Thread)
	}
	q.Threads = model.Distinct(q.Threads)
	if len(q.Threads) > 0 {
		var err error
		messages, err = p.from.Messages(ctx, q)
		if err != nil {
			return err
		}
	}
	slices.SortFunc(messages, func(a, b *model.Message) int {
		return cmp.Or(model.CompareIDs(a.Thread, b.Thread), model.Chronological(a, b))
	})
	for len(messages) > 0 {
		n := min(batchMessages, len(messages))
		for n < min(maxBatchMessages, len(messages)) && messages[n].Thread == messages[n-1].Thread {
			n++
		}
		if err := visit(model.IDsOf(messages[:n])); err != nil {
			return err
		}
		messages = messages[n:]
	}
	return nil
}

// read returns some of the source's messages with all their text, oldest first.
func (p *pair) read(ctx context.Context, ids []model.ID) ([]*model.Message, error) {
	messages, err := p.from.Messages(ctx, store.Selection{IDs: ids, Bodies: true, Attached: true})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(messages, model.Chronological)
	return messages, nil
}

// joinWaiting moves each new message to the thread of the target's replies that already name it, if there are any.
// Threading does that itself only for a message without a thread. These come with the source's, so that it keeps its id.
func joinWaiting(ctx context.Context, r store.Reader, fresh []*model.Message) error {
	waiting, err := threading.StoredAnchors(ctx, r, model.IDsOf(fresh))
	if err != nil {
		return err
	}
	for _, m := range fresh {
		m.Thread = cmp.Or(waiting[m.ID], m.Thread)
	}
	return nil
}

// takeModel gives the target the source's embedding model. A target that has one keeps it, unless replace is set.
func (p *pair) takeModel(ctx context.Context, replace bool) error {
	theirs, err := p.from.State(ctx)
	if err != nil || theirs.Embedding.Model == "" {
		return err
	}
	return p.to.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		ours, err := r.State(ctx)
		if err != nil || ours.Embedding == theirs.Embedding || ours.Embedding.Model != "" && !replace {
			return nil, err
		}
		return &model.Changeset{Embedding: &theirs.Embedding}, nil
	})
}

// copyDerived gives the target the vectors of words and threads, once it has the messages.
func (p *pair) copyDerived(ctx context.Context) error {
	if p.to.dryRun {
		return nil
	}
	return catchup.Copy(ctx, p.from, p.to)
}

// copyVectors gives the target the vectors that it lacks for some of the source's messages.
func (p *pair) copyVectors(ctx context.Context, messages []*model.Message) error {
	state, err := p.to.State(ctx)
	if err != nil || state.Pending == 0 || state.Embedding.Model == "" {
		return err
	}
	var chunks []model.ID
	for _, m := range messages {
		own := index.Chunks(m, false, false)
		for _, f := range index.Files(p.ns, m, false) {
			own = append(own, f.Chunks...)
		}
		for _, c := range own {
			chunks = append(chunks, c.ID)
		}
	}
	for batch := range slices.Chunk(model.Distinct(chunks), batchVectors) {
		if err := p.copyVectorsOf(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

func (p *pair) copyVectorsOf(ctx context.Context, chunks []model.ID) error {
	ours, err := p.to.Vectors(ctx, chunks)
	if err != nil {
		return err
	}
	has := map[model.ID]bool{}
	for _, v := range ours {
		has[v.Chunk] = true
	}
	vectors, err := p.from.Vectors(ctx, slices.DeleteFunc(chunks, func(id model.ID) bool { return has[id] }))
	if err != nil || len(vectors) == 0 {
		return err
	}
	// Either store may have taken another model meanwhile, so this is read after the vectors.
	theirs, err := p.from.State(ctx)
	if err != nil {
		return err
	}
	return p.to.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		ours, err := r.State(ctx)
		if err != nil || ours.Embedding != theirs.Embedding {
			return nil, err
		}
		return &model.Changeset{Vectors: vectors}, nil
	})
}

package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/skein/skein/internal/base/int8vec"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/embed/calibration"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/embed/threadvec"
	"github.com/skein/skein/internal/embed/vocabulary"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/feed"
	"github.com/skein/skein/internal/text/index"
)

// threadQuestionBytes is how much of a question the threads' model reads. It is slow, and a question may be a whole mail.
const threadQuestionBytes = 400

// Derived leads to what package catchup derives from a collection's messages. A narrowed view has no
// records, so these are the whole collection's. A search uses only what comes of messages in its view.
type Derived struct {
	Records    store.Reader
	Vocabulary *vocabulary.Cache
	// ThreadModel may be nil.
	ThreadModel embedder.Opener
}

// derivations are a collection's [model.Derivation] of each sort. One that has not begun is zero.
type derivations struct{ chunks, threads, words model.Derivation }

// readDerivations sets those of the chunks and the threads, if the search compares meaning.
func (r *run) readDerivations(ctx context.Context) error {
	if !r.comparesMeaning() || r.Derived.Records == nil {
		return nil
	}
	found, err := store.GetAll[model.Derivation](ctx, r.Derived.Records, model.DerivationRecord, model.OfChunks, model.OfThreads)
	if err != nil {
		return err
	}
	r.derivations.chunks = *cmp.Or(found[model.OfChunks], &model.Derivation{})
	r.derivations.threads = *cmp.Or(found[model.OfThreads], &model.Derivation{})
	return nil
}

// loadVocabulary sets r.vocabulary and its derivation, if the search uses one.
func (r *run) loadVocabulary(ctx context.Context) (err error) {
	if r.Mode != Hybrid || !r.comparesMeaning() || r.Derived.Records == nil {
		return nil
	}
	// This is read through the view, so a narrowed one has no vocabulary. Its scores would tell which words other mail has.
	r.derivations.words, err = store.Get[model.Derivation](ctx, r.collection, model.DerivationRecord, model.OfWords)
	if err != nil || r.derivations.words.Model == "" {
		return err
	}
	r.vocabulary, err = r.Derived.Vocabulary.Load(ctx, r.Derived.Records)
	return err
}

// embedForThreads returns the question's vector, if the threads have a model of their own. It returns nil if that
// model is not this process's, fails or is not downloaded. The answer then counts the threads as pending, and
// `skein doctor` names the cause.
func (r *run) embedForThreads(ctx context.Context) []float32 {
	if name := r.derivations.threads.Model; name == "" || name == r.state.Embedding.Model || r.Derived.ThreadModel == nil {
		return nil
	}
	e, err := r.Derived.ThreadModel(ctx)
	if err != nil || e.Model() != r.derivations.threads.Model {
		return nil
	}
	vector, _ := r.vectors.of(ctx, e, index.Cut(r.asked.meant, threadQuestionBytes))
	return vector
}

// compareWords returns nil if the search has no vocabulary.
func (r *run) compareWords(ctx context.Context) (*vocabulary.Comparer, error) {
	if r.vocabulary.Len() == 0 || r.vector == nil {
		return nil, nil
	}
	dictionary := r.dictionary(ctx)
	if dictionary == nil {
		return nil, nil
	}
	words := make([]vocabulary.Word, len(r.terms))
	for i, t := range r.terms {
		if t.isTopic() { // Ben is not like Ken, nor March like April.
			words[i] = vocabulary.Word{Text: t.word, Term: t.text}
		}
	}
	return r.vocabulary.Compare(ctx, vocabulary.Signer{Model: dictionary, Center: r.derivations.words.Center}, words)
}

func (r *run) comparesThreads() bool { return r.vector != nil && r.Derived.Records != nil }

// readThreadVectors returns the stored vectors of the evidence's threads, if the search may compare them.
func (r *run) readThreadVectors(ctx context.Context, evidence []store.Evidence) (map[string]*model.ThreadVector, error) {
	if !r.comparesThreads() {
		return nil, nil
	}
	return threadvec.Load(ctx, r.Derived.Records, threadsWithVectors(evidence))
}

// compareThreads returns the scaled cosine of each thread that has a vector, and sets r.pendingThreads.
//
// It leaves out a vector that has words of a message which is not among the evidence. So none counts
// that is made of mail outside the view, or of mail that the query's filters exclude.
func (r *run) compareThreads(
	ctx context.Context, evidence []store.Evidence, stored map[string]*model.ThreadVector,
) (map[model.ID]float64, error) {
	if !r.comparesThreads() {
		return nil, nil
	}
	threads := threadsWithVectors(evidence)
	made := r.derivations.threads
	vector := r.threadVector
	if made.Model == r.state.Embedding.Model {
		vector = r.vector
	}
	if made.Model != "" && vector == nil {
		r.pendingThreads = len(threads)
		return nil, nil
	}
	if err := r.countPending(ctx, len(threads)-len(stored)); err != nil {
		return nil, err
	}

	threadOf := map[model.ID]model.ID{}
	for _, e := range evidence {
		threadOf[e.Message] = e.Thread
	}
	question := int8vec.Quantize(vector)
	cosines := map[model.ID]float64{}
	for _, thread := range threads {
		v := stored[thread.String()]
		if v == nil || slices.ContainsFunc(v.Sources, func(id model.ID) bool { return threadOf[id] != thread }) {
			continue
		}
		if len(v.Bytes) > 0 && len(v.Bytes) == len(question.Bytes) {
			cosines[thread] = calibration.Scale(made.Range, float64(question.Cosine(v.Vector)))
		}
	}
	return cosines, nil
}

// threadsWithVectors returns those of the evidence's threads that may have a vector.
func threadsWithVectors(evidence []store.Evidence) (threads []model.ID) {
	for _, e := range evidence {
		if index.HasThreadVector(e.Kind, index.Profile(e.Profile).Is(index.Bulk)) {
			threads = append(threads, e.Thread)
		}
	}
	return model.Distinct(threads)
}

// countPending takes the threads that lack a vector for pending, unless all have been made. Some threads never get one.
func (r *run) countPending(ctx context.Context, lacking int) error {
	if lacking == 0 {
		return nil
	}
	end, err := store.FeedEnd(ctx, r.Derived.Records)
	if !feed.Cursor(r.derivations.threads.Cursor).IsAt(end) {
		r.pendingThreads = lacking
	}
	return err
}

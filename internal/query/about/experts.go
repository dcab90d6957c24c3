package about

import (
	"cmp"
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/store"
)

const (
	// ExpertThreads is how many of a search's best threads say who answers questions on its subject.
	ExpertThreads = 40
	// A thread counts if it scores at least minShare of the best. Its weight rises from 0 there to 1.
	minShare = 0.5
	// maxAnswers is how many of an expert's replies are given as evidence.
	maxAnswers = 3
)

// An Expert is someone who has replied to others in the threads on a subject.
type Expert struct {
	Collection string `json:"collection"`
	Party
	Threads int             `json:"threads" doc:"How many of the subject's threads they have replied in."`
	Score   float64         `json:"score" doc:"Those threads, each weighed by how well it matches."`
	Answers []people.Thread `json:"answers" nullable:"false" doc:"Their first reply in the best of those threads, as latest_id."`
}

// Experts returns those who have replied in a view's threads among a search's results, in any order.
// Whoever began a thread does not count for it. links joins a person's handles.
func Experts(ctx context.Context, v store.View, results []search.Result, links *people.Directory) ([]Expert, error) {
	var threads []model.ID
	weights := map[model.ID]float64{}
	for _, r := range results {
		share := r.Score / results[0].Score
		if r.Collection == v.Name() && r.MessageCount > 1 && share > minShare {
			threads = append(threads, r.ThreadID)
			weights[r.ThreadID] = min((share-minShare)/(1-minShare), 1)
		}
	}
	messages, err := v.Messages(ctx, store.Selection{Threads: threads})
	if err != nil {
		return nil, err
	}
	members := model.ByThread(messages)
	ns := model.NamespaceOf(v.Name())
	var experts []Expert
	position := map[string]int{}
	for _, thread := range threads {
		for _, reply := range firstReplies(members[thread], links) {
			person := personOf(reply, links)
			if _, isKnown := position[person]; !isKnown {
				position[person] = len(experts)
				party := Party{ID: ns.Person(reply.Handle(reply.From)), Address: reply.From}
				experts = append(experts, Expert{Collection: v.Name(), Party: party})
			}
			e := &experts[position[person]]
			e.Threads++
			e.Score += weights[thread]
			if len(e.Answers) < maxAnswers {
				e.Answers = append(e.Answers, people.ThreadOf(reply))
			}
		}
	}
	return experts, nil
}

// firstReplies returns each person's first message in a thread, unless they began it or it is automatic.
func firstReplies(members []*model.Message, links *people.Directory) (replies []*model.Message) {
	if len(members) == 0 {
		return nil
	}
	seen := map[string]bool{"": true, personOf(slices.MinFunc(members, model.OpeningFirst), links): true}
	for _, m := range members {
		if person := personOf(m, links); !seen[person] && !m.Bulk {
			seen[person] = true
			replies = append(replies, m)
		}
	}
	return replies
}

// personOf returns the same handle for all senders who are linked.
func personOf(m *model.Message, links *people.Directory) string {
	handle := m.Handle(m.From)
	return slices.Min(append(links.Handles(handle), handle))
}

// BestFirst orders experts.
func BestFirst(a, b Expert) int {
	return cmp.Or(cmp.Compare(b.Score, a.Score), model.CompareIDs(a.ID, b.ID))
}

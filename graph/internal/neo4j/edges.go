package neo4j

import (
	"context"
	"fmt"
	"slices"

	"github.com/skein/skein/internal/base/model"
)

// A node is one end of an edge.
type node struct {
	label string
	id    model.ID
}

func message(id model.ID) node { return node{"SkeinMessage", id} }

// An edge is a relationship that is yet to be made.
type edge struct {
	from node
	kind string
	to   node
	// rankedName is the name that an edge to or from a person offers for them, if any.
	rankedName string
}

// put runs cypher with each of items as row, and remembers each node n that it
// yields. An edge that joins element ids costs no look-up in an index.
func put[T any](ctx context.Context, w *writer, label string, items []T, cypher string) error {
	// One row with a list travels faster than many rows.
	rows, err := unwind(ctx, w, items, cypher+` RETURN collect([n.id, elementId(n)])`)
	for _, r := range rows {
		for _, pair := range r.rows(0) {
			w.elements[node{label, pair.id(0)}] = pair.text(1)
		}
	}
	return err
}

func (w *writer) link(from node, kind string, to node) {
	w.edges = append(w.edges, edge{from: from, kind: kind, to: to})
}

// findEnds looks up the ends of the edges that this transaction has not met yet.
func (w *writer) findEnds(ctx context.Context) error {
	missing := map[string][]string{}
	for _, e := range w.edges {
		for _, n := range []node{e.from, e.to} {
			if _, met := w.elements[n]; !met {
				w.elements[n] = ""
				missing[n.label] = append(missing[n.label], n.id.String())
			}
		}
	}
	for label, ids := range missing {
		if err := put(ctx, w, label, ids, seek("n", label, "row")); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) createEdges(ctx context.Context) error {
	if err := w.findEnds(ctx); err != nil {
		return err
	}
	byKind := map[string][][]string{}
	for _, e := range w.edges {
		from := w.elements[e.from]
		to := w.elements[e.to]
		if from == "" || to == "" {
			return fmt.Errorf("%s from %s to %s lacks an end", e.kind, e.from.id, e.to.id)
		}
		kind := e.kind
		values := []string{from, to}
		if e.rankedName != "" {
			kind += " {ranked_name: row[2]}"
			values = append(values, e.rankedName)
		}
		byKind[kind] = append(byKind[kind], values)
	}
	for kind, pairs := range byKind {
		if _, err := unwind(ctx, w, pairs, `
			MATCH (a) WHERE elementId(a) = row[0] MATCH (b) WHERE elementId(b) = row[1]
			CREATE (a)-[:`+kind+`]->(b)`); err != nil {
			return err
		}
	}
	return nil
}

// place replaces the IN_THREAD and REPLY_TO edges of each message whose placement changes.
func (w *writer) place(ctx context.Context) error {
	moves := slices.Clone(w.Moves)
	for _, write := range w.Writes {
		if write.New {
			w.linkPlacement(write.ID, write.Placement)
		} else {
			moves = append(moves, model.Move{ID: write.ID, Placement: write.Placement})
		}
	}
	rows, err := unwind(ctx, w, each(moves, func(m model.Move) string { return m.ID.String() }),
		seek("m", "SkeinMessage", "row")+`RETURN `+placementColumns)
	if err != nil {
		return err
	}
	current := map[model.ID]model.Placement{}
	for _, r := range rows {
		current[r.id(0)] = readPlacement(r)
	}
	var moved []string
	for _, m := range moves {
		if m.Placement != current[m.ID] {
			moved = append(moved, m.ID.String())
			w.linkPlacement(m.ID, m.Placement)
		}
	}
	_, err = unwind(ctx, w, moved, seek("m", "SkeinMessage", "row")+`
		MATCH (m)-[edge:IN_THREAD|REPLY_TO]->(:SkeinThread|SkeinMessage|SkeinPlaceholder) DELETE edge`)
	return err
}

func (w *writer) linkPlacement(id model.ID, p model.Placement) {
	w.link(message(id), "IN_THREAD", node{"SkeinThread", p.Thread})
	switch {
	case p.Inferred:
		w.link(message(id), "REPLY_TO {inferred: true}", message(p.Parent))
	case p.ParentStored:
		w.link(message(id), "REPLY_TO", message(p.Parent))
	case p.Parent != model.None:
		w.link(message(id), "REPLY_TO", node{"SkeinPlaceholder", p.Parent})
	}
}

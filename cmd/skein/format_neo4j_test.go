package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/testkit/neo4jtest"
)

// A dumpLine is an index, a node or an edge. Nodes are numbered from 1, in their order.
type dumpLine struct {
	Schema string   `json:"schema,omitempty"`
	Labels []string `json:"labels,omitempty"`
	Type   string   `json:"type,omitempty"`
	From   int      `json:"from,omitempty"`
	To     int      `json:"to,omitempty"`

	// The properties are sorted by their types, where JSON would lose those.
	Plain    map[string]any       `json:"plain,omitempty"`
	Integers map[string]int64     `json:"integers,omitempty"`
	Times    map[string]time.Time `json:"times,omitempty"`
	Bytes    map[string][]byte    `json:"bytes,omitempty"`
	Vector   []float32            `json:"embedding,omitempty"`
}

func (l dumpLine) with(properties map[string]any) dumpLine {
	l.Plain = map[string]any{}
	l.Integers = map[string]int64{}
	l.Times = map[string]time.Time{}
	l.Bytes = map[string][]byte{}
	for name, value := range properties {
		switch v := value.(type) {
		case int64:
			l.Integers[name] = v
		case time.Time:
			l.Times[name] = v
		case []byte:
			l.Bytes[name] = v
		default:
			l.Plain[name] = v
		}
	}
	if values, ok := l.Plain["embedding"].([]any); ok {
		for _, x := range values {
			l.Vector = append(l.Vector, float32(x.(float64)))
		}
		delete(l.Plain, "embedding")
	}
	return l
}

// A rawNeo4j reaches the frozen collection with plain Cypher, past the back end.
type rawNeo4j struct {
	t      *testing.T
	driver neo4j.DriverWithContext
}

// matchFrozen finds the collection's nodes n, and its keys, runs and reads among those of other tests.
// The log of keys is one chain for the whole server, and so is left out.
var matchFrozen = `MATCH (n) WHERE any(label IN labels(n) WHERE label STARTS WITH 'Skein') AND (n.collection = '` + format1 + `'
	OR n.collection = 'skein:system' AND (n.id CONTAINS '` + model.Digest(format1) + `' OR n.id STARTS
	WITH 'key' AND n.value CONTAINS '"` + format1 + `"')) `

// openRawNeo4j removes the collection after the test. Its name cannot be random, since all ids derive from it.
func openRawNeo4j(t *testing.T) rawNeo4j {
	driver, err := neo4j.NewDriverWithContext(neo4jtest.Server(t),
		neo4j.BasicAuth(cmp.Or(os.Getenv("NEO4J_USERNAME"), "neo4j"), os.Getenv("NEO4J_PASSWORD"), ""))
	if err != nil {
		t.Fatal(err)
	}
	r := rawNeo4j{t, driver}
	t.Cleanup(func() {
		r.remove()
		driver.Close(context.WithoutCancel(t.Context()))
	})
	return r
}

func (r rawNeo4j) run(cypher string, params map[string]any) []*neo4j.Record {
	r.t.Helper()
	result, err := neo4j.ExecuteQuery(context.WithoutCancel(r.t.Context()), r.driver, cypher,
		params, neo4j.EagerResultTransformer,
		neo4j.ExecuteQueryWithDatabase(os.Getenv("NEO4J_DATABASE")))
	if err != nil {
		r.t.Fatalf("%s: %v", cypher, err)
	}
	return result.Records
}

func (r rawNeo4j) remove() { r.run(matchFrozen+`DETACH DELETE n`, nil) }

// reserve empties the collection, and gives it a number that no other has on a server that loads its dump.
func (r rawNeo4j) reserve() {
	r.remove()
	r.run(`CREATE (:SkeinCollection {collection: $name, id: 'collection', number: 1000000})`, map[string]any{"name": format1})
}

func (r rawNeo4j) dump() []byte {
	var lines []dumpLine
	for _, show := range []string{
		`SHOW CONSTRAINTS YIELD name, createStatement WHERE name STARTS WITH 'skein_'`,
		`SHOW INDEXES YIELD name, createStatement, type, owningConstraint WHERE name STARTS
			WITH 'skein_' AND type <> 'VECTOR' AND owningConstraint IS NULL`,
	} {
		for _, row := range r.run(show+` RETURN createStatement ORDER BY name`, nil) {
			lines = append(lines, dumpLine{Schema: strings.Replace(row.Values[0].(string), " FOR ", " IF NOT EXISTS FOR ", 1)})
		}
	}
	numbers := map[string]int{}
	for i, row := range r.run(matchFrozen+`RETURN n ORDER BY labels(n), n.id`, nil) {
		n := row.Values[0].(neo4j.Node)
		numbers[n.ElementId] = i + 1
		lines = append(lines, dumpLine{Labels: n.Labels}.with(n.Props))
	}
	for _, row := range r.run(matchFrozen+`MATCH (n)-[e]->(m) RETURN e ORDER BY type(e), n.id, m.id`, nil) {
		e := row.Values[0].(neo4j.Relationship)
		lines = append(lines, dumpLine{Type: e.Type, From: numbers[e.StartElementId], To: numbers[e.EndElementId]}.with(e.Props))
	}
	var dump bytes.Buffer
	for _, line := range lines {
		if err := json.NewEncoder(&dump).Encode(line); err != nil {
			r.t.Fatal(err)
		}
	}
	return dump.Bytes()
}

// load replaces the collection, and sets the store's format back, so that the next to open it migrates it.
func (r rawNeo4j) load(dump []byte) {
	r.remove()
	var elements []any
	for text := range bytes.Lines(dump) {
		var l dumpLine
		if err := json.Unmarshal(text, &l); err != nil {
			r.t.Fatal(err)
		}
		params := map[string]any{"groups": []any{l.Plain, l.Integers, l.Times, l.Bytes}, "vector": l.Vector}
		const setProperties = ` FOREACH (group IN $groups | SET x += coalesce(group, {})) `
		switch {
		case l.Schema != "":
			r.run(l.Schema, nil)
		case l.Type != "":
			params["from"] = elements[l.From-1]
			params["to"] = elements[l.To-1]
			r.run(`MATCH (a), (b) WHERE elementId(a) = $from AND elementId(b) = $to CREATE (a)-[x:`+l.Type+`]->(b)`+setProperties,
				params)
		default:
			create := `CREATE (x:` + strings.Join(l.Labels, ":") + `)` + setProperties
			if l.Vector != nil {
				create += `WITH x CALL db.create.setNodeVectorProperty(x, 'embedding', $vector) `
			}
			elements = append(elements, r.run(create+`RETURN elementId(x)`, params)[0].Values[0])
		}
	}
	r.run(`CALL db.awaitIndex('skein_terms')`, nil)
	r.run(`MERGE (s:SkeinStore {collection: '', id: 'skein'}) ON CREATE SET s.collections = 0 SET s.format = 1`, nil)
}

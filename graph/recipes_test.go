package graph_test

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/skein/skein/connectors/files"
	"github.com/skein/skein/internal/followers/findings"
	"github.com/skein/skein/internal/testkit/graphtest"
	"github.com/skein/skein/internal/testkit/neo4jtest"
)

// recipeRows are what each recipe finds in the sample mailbox, by its heading.
var recipeRows = map[string][]string{
	"What someone sent last": {
		"[2026-02-09 Re: April]",
		"[2026-01-14 Re: Workshop lease]",
		"[2026-01-05 Re: Mugs for the new cafe]",
	},
	"Whom someone writes to most": {
		"[cleo@pottery.example 2]",
		"[ben@cafe.example 1]",
		"[dev@lettings.example 1]",
	},
	"Mail that waits for an answer": {
		"[ben@cafe.example Re: Mugs for the new cafe]",
		"[cleo@pottery.example Re: Mugs for the new cafe]",
		"[eli@freight.example Pallet 2290]",
		"[no-reply@clay.example February at Clay Supplies]",
	},
	"How fast each person replies": {
		"[zoe@kilns.example 1 75]",
		"[ada@pottery.example 3 146]",
		"[ben@cafe.example 1 1245]",
		"[cleo@pottery.example 1 1330]",
	},
	"Who knows someone at a company": {
		"[cleo@pottery.example zoe@kilns.example 1 2026-01-19]",
	},
	"Open tasks": {
		"[request Please let me know by the end of February. 2026-02-28 [ada@pottery.example] [dev@lettings.example]]",
		"[promise I will order more today. 2026-01-06 [cleo@pottery.example] [ada@pottery.example]]",
		"[request Please deliver by 20 February. 2026-02-20 [ada@pottery.example] [ben@cafe.example]]",
		"[request Can you do anything on the price? <nil> [ada@pottery.example] [ben@cafe.example]]",
	},
	"An entity's neighbourhood": {
		"[Mugs for the new cafe 3 [ben@cafe.example] [pottery.example] 2026-01-06]",
	},
}

func TestCypherRecipes(t *testing.T) {
	recipes := readRecipes(t)
	s := graphtest.Open(t, neo4jtest.Server(t))
	// The second collection would double the rows of a recipe that strays from its own.
	c := s.NewCollection(t)
	for _, c := range []graphtest.Collection{c, s.NewCollection(t)} {
		if _, err := c.Sync(&files.Connector{Paths: []string{"../examples/sample.mbox"}}); err != nil {
			t.Fatal(err)
		}
		if err := findings.CatchUp(t.Context(), c.Collection, func(int) {}); err != nil {
			t.Fatal(err)
		}
	}
	driver, err := neo4j.NewDriverWithContext(s.Location,
		neo4j.BasicAuth(cmp.Or(os.Getenv("NEO4J_USERNAME"), "neo4j"), os.Getenv("NEO4J_PASSWORD"), ""))
	if err != nil {
		t.Fatal(err)
	}
	defer driver.Close(t.Context())

	for heading, want := range recipeRows {
		t.Run(heading, func(t *testing.T) {
			query := strings.ReplaceAll(recipes[heading], "'default'", "'"+c.Name()+"'")
			result, err := neo4j.ExecuteQuery(t.Context(), driver, query, nil, neo4j.EagerResultTransformer,
				neo4j.ExecuteQueryWithDatabase(os.Getenv("NEO4J_DATABASE")), neo4j.ExecuteQueryWithReadersRouting())
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, record := range result.Records {
				got = append(got, fmt.Sprint(record.Values))
			}
			if !slices.Equal(got, want) {
				t.Errorf("got  %q\nwant %q", got, want)
			}
		})
	}
}

// readRecipes returns the page's Cypher blocks by heading. Each must have its rows above.
func readRecipes(t *testing.T) map[string]string {
	page, err := os.ReadFile("../docs/neo4j.md")
	if err != nil {
		t.Fatal(err)
	}
	recipes := map[string]string{}
	heading := ""
	for _, match := range regexp.MustCompile("(?ms)^#+ ([^\r\n]+)|^```cypher(.*?)^```").FindAllStringSubmatch(string(page), -1) {
		switch {
		case match[1] != "":
			heading = match[1]
		case recipeRows[heading] == nil || recipes[heading] != "":
			t.Fatalf("a Cypher block under %q is not tested; give it a heading of its own, and its rows in recipeRows", heading)
		default:
			recipes[heading] = match[2]
		}
	}
	return recipes
}

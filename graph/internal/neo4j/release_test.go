package neo4j

import (
	"testing"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
)

// Statements name no language, so the suite must meet the one that users' servers default to.
func TestServerHasTheLanguageOfANewInstall(t *testing.T) {
	b := open(t)
	if b.release < 2026_02 {
		t.Skip("a new install of this release runs Cypher 5, as the test server does")
	}
	rows := run(t, b, `SHOW DATABASES YIELD name, defaultLanguage WHERE name = $name RETURN defaultLanguage`,
		fields{"name": b.database})
	equal(t, "default language", rows[0].text(0), "CYPHER 25")
}

func TestAuraGetsTheVectorIndexThatItCanRun(t *testing.T) {
	b := open(t)
	canFilter := b.release >= filteredVectorsRelease
	session := b.session(t.Context(), neo4j.AccessModeWrite)
	defer session.Close(t.Context())
	var err error
	b.release, err = releaseOf(t.Context(), session, "5.27-aura")
	check(t, err)

	box := newMailbox(b)
	check(t, box.Update(t.Context(), box.nextBatch(scanLimit+1)))
	box.embedAll(t)
	h, err := newCollection(b, box.Name()).head(t.Context())
	check(t, err)
	equal(t, "has an index", h.chunks.indexed, true)
	equal(t, "shares the index", h.sharedIndex, canFilter)
	equal(t, "indexes left by the probe",
		len(run(t, b, `SHOW INDEXES YIELD name WHERE name = 'skein_probe' RETURN name`, nil)), 0)
}

package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j" //nolint:depguard // graph has no way to look for a store without making it.

	"github.com/skein/skein/graph"
	"github.com/skein/skein/internal/store"
)

// openStore returns nil for a store that is missing, since opening would create it.
func openStore(ctx context.Context, location string) (*store.Handle, outcome) {
	isMissing := fileIsMissing
	if strings.Contains(location, "://") {
		isMissing = databaseIsBare
	}
	if missing, err := isMissing(ctx, location); err != nil {
		return nil, outcome{err: err}
	} else if missing {
		return nil, outcome{warnings: []string{"there is none yet at " + location + "; `skein sync` or `skein import` makes it, or name another with --store"}}
	}
	s, err := graph.Open(ctx, location)
	if err != nil {
		return nil, outcome{err: err}
	}
	handle := (*store.Handle)(s)
	names, err := handle.Collections(ctx)
	return handle, outcome{found: fmt.Sprintf("%s; collections: %d", location, len(names)), err: err}
}

func fileIsMissing(_ context.Context, path string) (bool, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && info.Mode().IsRegular() && info.Size() == 0:
		return true, nil
	case err == nil && !info.IsDir():
		var file *os.File
		if file, err = os.OpenFile(path, os.O_RDWR, 0); err == nil {
			file.Close()
		}
	}
	if err != nil {
		return false, fmt.Errorf("%w; let this user read and write it, or name another with --store", err)
	}
	return false, nil
}

// databaseIsBare reports whether a Neo4j server answers, and holds no store. Whatever
// else is wrong, [graph.Open] meets too, and explains.
func databaseIsBare(ctx context.Context, location string) (bool, error) {
	if strings.Contains(location, "@") { // It has a password, and must not be shown.
		return false, nil
	}
	auth := neo4j.NoAuth()
	if password := os.Getenv("NEO4J_PASSWORD"); password != "" {
		auth = neo4j.BasicAuth(cmp.Or(os.Getenv("NEO4J_USERNAME"), "neo4j"), password, "")
	}
	driver, err := neo4j.NewDriverWithContext(location, auth)
	if err != nil {
		return false, nil //nolint:nilerr // See above.
	}
	defer driver.Close(ctx)
	session := driver.NewSession(ctx, neo4j.SessionConfig{AccessMode: neo4j.AccessModeRead, DatabaseName: os.Getenv("NEO4J_DATABASE")})
	defer session.Close(ctx)
	result, err := session.Run(ctx, `MATCH (s:SkeinStore) RETURN s.format`, nil)
	stores, err := neo4j.CollectWithContext(ctx, result, err)
	return err == nil && len(stores) == 0, ctx.Err()
}

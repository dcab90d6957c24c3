package neo4j

import (
	"context"
	"errors"
	"fmt"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/skein/skein/internal/store"
)

// OpenExisting is [Open], but returns a [store.MissingError] for a database that has no store.
func OpenExisting(ctx context.Context, o Options) (store.Backend, error) {
	return openExisting(ctx, o, storeID)
}

func openExisting(ctx context.Context, o Options, id string) (store.Backend, error) {
	b, err := connect(ctx, o)
	if err != nil {
		return nil, err
	}
	rows, err := b.perStatement(neo4j.AccessModeRead)(ctx, `MATCH (s:SkeinStore {collection: '', id: $id}) RETURN s.id`,
		fields{"id": id})
	switch {
	case err != nil:
		err = fmt.Errorf("look for the store: %w", err)
	case len(rows) == 0:
		err = &store.MissingError{Location: fmt.Sprintf("%s, in the database %q", o.URL, b.database)}
	default:
		err = b.migrate(ctx, id, formats)
	}
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

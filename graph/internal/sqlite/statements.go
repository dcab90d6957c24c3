package sqlite

import (
	"context"
	"database/sql"
	"sync"
)

// maxStatements bounds the queries that are kept compiled. Each shape of filter makes others.
const maxStatements = 128

// A pool is a set of connections that compiles each query once.
type pool struct {
	*sql.DB
	mu         sync.Mutex
	statements map[string]*sql.Stmt
}

// prepared returns nil if the query is to be run as text, which also reports any error.
func (p *pool) prepared(ctx context.Context, query string) *sql.Stmt {
	p.mu.Lock()
	statement, full := p.statements[query], len(p.statements) >= maxStatements
	p.mu.Unlock()
	if statement != nil || full {
		return statement
	}
	statement, err := p.PrepareContext(ctx, query) //nolint:sqlclosecheck // It lasts as long as the pool.
	if err != nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.statements[query] = statement
	return statement
}

func (p *pool) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if statement := p.prepared(ctx, query); statement != nil {
		return statement.QueryContext(ctx, args...)
	}
	return p.DB.QueryContext(ctx, query, args...)
}

func (p *pool) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	if statement := p.prepared(ctx, query); statement != nil {
		return statement.QueryRowContext(ctx, args...)
	}
	return p.DB.QueryRowContext(ctx, query, args...)
}

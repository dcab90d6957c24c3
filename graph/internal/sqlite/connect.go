package sqlite

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net/url"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"
)

// maxStatements bounds what a connection keeps compiled. Each shape of filter makes other queries.
const maxStatements = 128

// connect returns a pool whose connections take the pragmas and then run setup.
func connect(path, setup string, pragmas ...string) (*sql.DB, error) {
	options := url.Values{"_txlock": {"immediate"}, "_pragma": append(pragmas, "busy_timeout(60000)", "temp_store(MEMORY)")}
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options.Encode()}
	plain, err := sqlite.NewConnector(name.String())
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector{plain, setup}), nil
}

type connector struct {
	driver.Connector
	setup string
}

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	plain, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	conn := &connection{plain.(plainConnection), map[string]statement{}}
	if _, err := conn.plainConnection.ExecContext(ctx, c.setup, nil); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// These are what database/sql uses of the driver's connections and statements.
type (
	plainConnection interface {
		driver.Conn
		driver.ConnBeginTx
		driver.ConnPrepareContext
		driver.ExecerContext
		driver.QueryerContext
		driver.SessionResetter
		driver.Validator
	}
	statement interface {
		driver.Stmt
		driver.StmtExecContext
		driver.StmtQueryContext
	}
)

// A connection compiles each query once, since that takes longer than most of them run.
// A transaction must therefore close a query's rows before it asks the same again.
type connection struct {
	plainConnection
	statements map[string]statement
}

// compiled returns [driver.ErrSkip] if it has no room, and database/sql then compiles the query for one use.
func (c *connection) compiled(ctx context.Context, query string) (statement, error) {
	if s := c.statements[query]; s != nil {
		return s, nil
	}
	if len(c.statements) >= maxStatements {
		return nil, driver.ErrSkip
	}
	s, err := c.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	c.statements[query] = s.(statement)
	return c.statements[query], nil
}

func (c *connection) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	s, err := c.compiled(ctx, query)
	if err != nil {
		return nil, err
	}
	return s.ExecContext(ctx, args)
}

func (c *connection) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	s, err := c.compiled(ctx, query)
	if err != nil {
		return nil, err
	}
	return s.QueryContext(ctx, args)
}

func (c *connection) Close() error {
	for _, s := range c.statements {
		_ = s.Close() // It only repeats the statement's last error.
	}
	return c.plainConnection.Close()
}

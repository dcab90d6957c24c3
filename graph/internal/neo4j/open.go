// Package neo4j keeps the graph in Neo4j 5.26 or later. docs/neo4j.md describes
// the layout.
//
// Users share the database with their own nodes. Every pattern here therefore
// names a Skein label at both of its ends, and starts from an index that leads
// with the collection.
package neo4j

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
	"github.com/neo4j/neo4j-go-driver/v5/neo4j/config"
	"github.com/neo4j/neo4j-go-driver/v5/neo4j/notifications"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

const (
	dialTimeout = 4 * time.Second
	// greetingTimeout leaves a server that has just started the time to check a password.
	greetingTimeout = 10 * time.Second
)

// Options say where a store is.
type Options struct {
	URL string
	// Username defaults to neo4j. Without a Password, the server must ask for none.
	Username, Password string
	// Database defaults to the user's home database.
	Database string
}

type backend struct {
	driver   neo4j.DriverWithContext
	database string
	release  release
	// process marks this one's writing transactions.
	process string
	watch   watch
}

// Open connects to a server and brings its store to the latest format.
func Open(ctx context.Context, o Options) (store.Backend, error) {
	b, err := connect(ctx, o)
	if err != nil {
		return nil, err
	}
	if err := b.migrate(ctx, storeID, formats); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

func (b *backend) Collection(name string) store.Collection { return newCollection(b, name) }

func (b *backend) Backlogged(ctx context.Context) ([]string, error) {
	rows, err := b.perStatement(neo4j.AccessModeRead)(ctx,
		`MATCH (k:SkeinCollection) WHERE k.pending > 0 OR k.pending_memories > 0 RETURN k.collection`, nil)
	return each(rows, func(r row) string { return r.text(0) }), err
}

func (b *backend) Collections(ctx context.Context) ([]string, error) {
	rows, err := b.perStatement(neo4j.AccessModeRead)(ctx, `MATCH (k:SkeinCollection) RETURN k.collection`, nil)
	return each(rows, func(r row) string { return r.text(0) }), err
}

func (b *backend) CollectionsWith(ctx context.Context, kind model.RecordKind, key string) ([]string, error) {
	rows, err := b.perStatement(neo4j.AccessModeRead)(ctx, `MATCH (k:SkeinCollection)
		MATCH (r:SkeinRecord {collection: k.collection, id: $id}) USING INDEX SEEK r:SkeinRecord(collection, id)
		RETURN k.collection`, fields{"id": recordID(kind, key)})
	return each(rows, func(r row) string { return r.text(0) }), err
}

// Scrub does nothing: the files are the server's.
func (b *backend) Scrub(context.Context) error { return nil }

func (b *backend) CheckScrubRoom(context.Context) error { return nil }

func (b *backend) Close() error { return b.driver.Close(context.Background()) }

func connect(ctx context.Context, o Options) (*backend, error) {
	// No error quotes the URL, which may hold a password.
	address, err := url.Parse(o.URL)
	if err != nil || address.Host == "" {
		return nil, errors.New("the Neo4j URL is malformed; write it as neo4j://HOST:PORT")
	}
	if address.User != nil {
		return nil, errors.New("the Neo4j URL holds credentials; move them to NEO4J_USERNAME and NEO4J_PASSWORD")
	}
	o.Username = cmp.Or(o.Username, "neo4j")
	auth := neo4j.NoAuth()
	if o.Password != "" {
		auth = neo4j.BasicAuth(o.Username, o.Password, "")
	}
	driver, err := neo4j.NewDriverWithContext(o.URL, auth, func(c *config.Config) {
		c.UserAgent = "skein"
		c.TelemetryDisabled = true
		c.NotificationsMinSeverity = notifications.DisabledLevel
		c.SocketConnectTimeout = dialTimeout
		c.FetchSize = neo4j.FetchAll
	})
	if err != nil {
		return nil, fmt.Errorf("the Neo4j URL is not usable (%w); write it as neo4j://HOST:PORT", err)
	}
	b := &backend{driver: driver, database: o.Database, process: rand.Text()}
	if err := b.greet(ctx); err != nil {
		return nil, errors.Join(explain(err, address.Host, o), b.Close())
	}
	return b, nil
}

// greet learns the server's release and the database's name. It does not retry,
// so that a wrong setting shows at once.
func (b *backend) greet(ctx context.Context) error {
	brief, cancel := context.WithTimeout(ctx, greetingTimeout)
	defer cancel()
	if _, err := b.driver.GetServerInfo(brief); err != nil {
		return err
	}
	// In a cluster, the leader's bookmark lets this process see all that was committed before it began.
	session := b.session(ctx, neo4j.AccessModeWrite)
	defer session.Close(ctx)
	result, err := session.Run(ctx, `
		CALL dbms.components() YIELD name, versions WHERE name = 'Neo4j Kernel'
		CALL db.info() YIELD name AS database
		RETURN versions[0], database`, nil)
	found, err := neo4j.SingleWithContext(ctx, result, err)
	if err != nil {
		return err
	}
	version := row(found.Values).text(0)
	b.database = cmp.Or(b.database, row(found.Values).text(1))
	b.release, err = releaseOf(ctx, session, version)
	if err != nil {
		return err
	}
	if b.release < oldestRelease {
		return fmt.Errorf("version %s is too old; upgrade it to 5.26 or later", version)
	}
	return nil
}

// explain turns an error of the first contact into its cause and fix.
func explain(err error, host string, o Options) error {
	switch code := errorCode(err); {
	case errors.Is(err, context.Canceled):
		return err
	case code == "Unauthorized" && o.Password == "":
		return fmt.Errorf("the Neo4j server at %s needs a password; set NEO4J_PASSWORD", host)
	case code == "Unauthorized", code == "AuthenticationRateLimit":
		return fmt.Errorf("the Neo4j server at %s refused the password of user %q; check NEO4J_USERNAME and NEO4J_PASSWORD",
			host, o.Username)
	case code == "CredentialsExpired":
		return fmt.Errorf("the Neo4j server at %s wants a new password for user %q; change it there, then set NEO4J_PASSWORD",
			host, o.Username)
	case code == "DatabaseNotFound":
		return fmt.Errorf("the Neo4j server at %s has no database %q; correct NEO4J_DATABASE, or unset it for the default",
			host, o.Database)
	case neo4j.IsConnectivityError(err):
		cause, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "ConnectivityError: "), "\n")
		return fmt.Errorf("no Neo4j server answers at %s (%s); start it, or correct the URL", host, cause)
	}
	return fmt.Errorf("the Neo4j server at %s: %w", host, err)
}

// A release is the first two parts of a version: 5.26.30 is 5_26, and 2026.08.1 is 2026_08.
type release int

const (
	oldestRelease release = 5_26
	// From this release on, a vector index can filter by collection.
	filteredVectorsRelease release = 2026_02
	// From this release on, quantization has a type, whose default moves.
	quantizationTypeRelease release = 2026_06
)

// probeFilteredVectors creates nothing. A server that cannot filter in a vector index refuses its syntax.
const probeFilteredVectors = `CYPHER 25 EXPLAIN CREATE VECTOR INDEX skein_probe FOR (c:SkeinProbe)
	ON c.embedding WITH [c.collection]`

// releaseOf returns the release whose features the server has. Aura calls itself
// 5.27-aura whatever it runs, so it is asked for the feature instead.
func releaseOf(ctx context.Context, session neo4j.SessionWithContext, version string) (release, error) {
	if !strings.HasSuffix(version, "-aura") {
		return parseRelease(version), nil
	}
	result, err := session.Run(ctx, probeFilteredVectors, nil)
	if err == nil {
		_, err = result.Consume(ctx)
	}
	if err == nil {
		// Aura runs the current release, so it has the later features too.
		return quantizationTypeRelease, nil
	}
	refusal, ok := errors.AsType[*neo4j.Neo4jError](err)
	if ok && refusal.Classification() == "ClientError" {
		return parseRelease(version), nil
	}
	return 0, err
}

func parseRelease(version string) release {
	var major, minor release
	_, _ = fmt.Sscanf(version, "%d.%d", &major, &minor) // What is unreadable counts as too old.
	return 100*major + minor
}

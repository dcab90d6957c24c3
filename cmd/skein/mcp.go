package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/skein/skein/graph"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/ops/config"
	"github.com/skein/skein/internal/server/mcpserver"
	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/store/audit"
)

func (a *app) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve an agent over MCP on stdio",
		Long: `Mcp gives the agent that starts it the tools to search and read --collection.
With SKEIN_KEY set, that key decides what it reaches instead.

While the store or the collection does not exist, each tool but remember answers
with an error that says so.`,
		Example: `  claude mcp add skein -- skein mcp --collection acme`,
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.loadSettings(cmd); err != nil {
				return err
			}
			agent := &stdioAgent{app: a, cmd: cmd}
			// Set but empty is a mistake, and must not give the whole collection.
			agent.secret, agent.hasKey = os.LookupEnv("SKEIN_KEY")
			err := agent.serve(cmd.Context())
			return cmp.Or(agent.stopLog(), err, a.closeStore())
		},
	}
}

// A stdioAgent opens the store when it can. A host hides why a server failed to start,
// so a mistyped name reaches the user best as a tool's error.
type stdioAgent struct {
	app    *app
	cmd    *cobra.Command
	secret string
	hasKey bool

	mu sync.Mutex
	// service is nil until the store is open.
	service   *service.Service
	cancelLog context.CancelFunc
	logged    chan error
}

func (s *stdioAgent) serve(ctx context.Context) error {
	_, err := s.open(ctx, s.isFirstUse())
	if !s.hasKey && isMissing(err) {
		notef("skein: %v", err)
	} else if err != nil {
		return err
	}
	err = mcpserver.New(s.openForTool, s.app.logger()).Run(ctx, &mcp.StdioTransport{})
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// isFirstUse reports whether the store is the default one, which nobody has typed, and is not there yet.
func (s *stdioAgent) isFirstUse() bool {
	standard, _ := config.DefaultStore() // Without a home folder it is empty, and equals no location.
	_, err := os.Stat(standard)
	return !s.hasKey && s.app.location == standard && err != nil
}

func isMissing(err error) bool {
	_, noStore := errors.AsType[*graph.MissingError](err)
	_, noCollection := errors.AsType[*unknownCollectionError](err)
	return noStore || noCollection
}

func (s *stdioAgent) open(ctx context.Context, creates bool) (*service.Session, error) {
	service, err := s.start(creates)
	if err != nil {
		return nil, err
	}
	if s.hasKey {
		return service.Open(ctx, s.secret, "")
	}
	if !creates {
		err = s.app.checkCollection(ctx)
	}
	// In a store without collections, no other can have been meant.
	if unknown, ok := errors.AsType[*unknownCollectionError](err); ok && len(unknown.known) == 0 {
		err = nil
	}
	return service.OpenLocal(s.app.collection.Name()), err
}

// openForTool words a missing store or collection for the agent.
func (s *stdioAgent) openForTool(ctx context.Context, creates bool) (*service.Session, error) {
	session, err := s.open(ctx, creates)
	if !isMissing(err) {
		return session, err
	}
	message := err.Error()
	if unknown, ok := errors.AsType[*unknownCollectionError](err); ok {
		// The other collections may be other customers'. The agent hears only of those that look like a typo.
		const typo = 2
		near := slices.DeleteFunc(unknown.known, func(name string) bool { return editDistance(name, unknown.name) > typo })
		message = fmt.Sprintf("there is no collection %q; correct --collection in the settings of this MCP server, whose log lists the store's collections", unknown.name)
		if len(near) > 0 {
			message += "; the store has " + listClosest(unknown.name, near)
		}
	}
	return nil, usererr.New(usererr.NotFound, message)
}

// start opens the store and begins to log reads, unless that is done.
func (s *stdioAgent) start(creates bool) (*service.Service, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.service != nil {
		return s.service, nil
	}
	required := needsStore
	if creates {
		required = needsNothing
	}
	a := s.app
	if err := a.openCollection(s.cmd, required); err != nil {
		return nil, err
	}
	reads := &audit.ReadLog{System: a.handle().System()}
	s.service = &service.Service{Store: a.store, Reads: reads, Embedder: a.embedder()}
	ctx, cancel := context.WithCancel(s.cmd.Context())
	s.cancelLog = cancel
	s.logged = make(chan error, 1)
	go func() { s.logged <- reads.Run(ctx, a.logger()) }()
	return s.service, nil
}

// stopLog writes the last reads to the audit log.
func (s *stdioAgent) stopLog() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.service == nil {
		return nil
	}
	s.cancelLog()
	return <-s.logged
}

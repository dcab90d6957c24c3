package main

import (
	"cmp"
	"context"
	"errors"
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
			// A variable that is set but empty counts as a wrong key. It must not give the whole collection.
			agent.secret, agent.hasKey = os.LookupEnv("SKEIN_KEY")
			err := agent.serve(cmd.Context())
			return cmp.Or(agent.stopLog(), err, a.close())
		},
	}
}

// A stdioAgent serves MCP even if the store or the collection is missing, and tries to open them at each call.
// An MCP host hides why a server failed to start, so a mistyped name reaches the user best as a tool's error.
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
	following sync.WaitGroup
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
	_, noCollection := errors.AsType[*service.UnknownCollectionError](err)
	return noStore || noCollection
}

// open returns the session for one call. creates says that the call may make the store and the collection.
func (s *stdioAgent) open(ctx context.Context, creates bool) (*service.Session, error) {
	svc, err := s.start(creates)
	if err != nil {
		return nil, err
	}
	if s.hasKey {
		return svc.Open(ctx, s.secret, "")
	}
	if !creates {
		err := s.app.operator.CheckCollection(ctx)
		// In a store without collections, no other can have been meant.
		unknown, isUnknown := errors.AsType[*service.UnknownCollectionError](err)
		isEmptyStore := isUnknown && len(unknown.Known) == 0
		if err != nil && !isEmptyStore {
			return nil, explainMissing(err, s.app.location)
		}
	}
	return svc.OpenLocal(s.app.operator.Collection()), nil
}

// openForTool is open, with a missing store or collection as a mistake that the agent is told of.
func (s *stdioAgent) openForTool(ctx context.Context, creates bool) (*service.Session, error) {
	session, err := s.open(ctx, creates)
	if !isMissing(err) {
		return session, err
	}
	unknown, ok := errors.AsType[*service.UnknownCollectionError](err)
	if !ok {
		return nil, usererr.New(usererr.NotFound, err.Error())
	}
	message := unknown.Error() + "; correct --collection in the settings of this MCP server, whose log lists the store's collections"
	// The other collections may be other customers'. The agent hears only of those that look like a typo.
	const maxTypoDistance = 2
	near := slices.DeleteFunc(unknown.Known, func(name string) bool { return editDistance(name, unknown.Name) > maxTypoDistance })
	if len(near) > 0 {
		message += "; the store has " + listClosest(unknown.Name, near)
	}
	return nil, usererr.New(usererr.NotFound, message)
}

// start opens the store, and begins to log reads and to find tasks, unless that is done.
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
	if err := s.app.open(s.cmd, required); err != nil {
		return nil, err
	}
	svc := s.app.operator.Service()
	svc.Originals.Log = s.app.logger()
	ctx, cancel := context.WithCancel(s.cmd.Context())
	s.service = svc
	s.cancelLog = cancel
	s.logged = make(chan error, 1)
	go func() { s.logged <- svc.Reads.Run(ctx, s.app.logger()) }()
	s.following.Go(func() { svc.FollowFindings(ctx, s.app.logger()) })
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
	s.following.Wait()
	return <-s.logged
}

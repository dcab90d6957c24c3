package main

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/access"
	"github.com/skein/skein/internal/audit"
	"github.com/skein/skein/internal/mcpserver"
)

func (a *app) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve an agent over MCP on stdio",
		Long: `Mcp gives the agent that starts it the tools to search and read --collection.
With SKEIN_KEY set, that key decides what it reaches instead.`,
		Example: `  claude mcp add skein -- skein mcp --collection acme`,
		Args:    noArguments,
		RunE: a.withCollection(func(ctx context.Context, _ []string) error {
			service := &access.Service{Store: a.store, Reads: &audit.ReadLog{System: a.handle().System()}, Embedder: a.embedder()}
			open := func(context.Context) (*access.Session, error) { return service.OpenLocal(a.collection.Name()), nil }
			// Set but empty is a mistake, and must not give the whole collection.
			if secret, set := os.LookupEnv("SKEIN_KEY"); set {
				open = func(ctx context.Context) (*access.Session, error) { return service.Open(ctx, secret, "") }
			}
			if _, err := open(ctx); err != nil {
				return err
			}

			ctx, cancel := context.WithCancel(ctx)
			logged := make(chan error, 1)
			go func() { logged <- service.Reads.Run(ctx, a.logger()) }()
			err := mcpserver.New(open, a.logger()).Run(ctx, &mcp.StdioTransport{})
			if cancel(); errors.Is(err, context.Canceled) {
				err = nil
			}
			return cmp.Or(<-logged, err)
		}),
	}
}

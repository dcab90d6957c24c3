// Command skein syncs mail and chat into a graph memory that agents query by meaning.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/skein/skein/internal/base/usererr"
)

// The exit codes.
const (
	exitDone     = 0
	exitFailed   = 1
	exitUsage    = 2
	exitRejected = 3
)

// errRejected ends a command that finished, but set some items aside.
var errRejected = errors.New("some items were rejected; `skein rejects` lists each with its cause")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once, which is safe too.
	os.Exit(run(ctx))
}

func run(ctx context.Context) int {
	a := &app{}
	cmd, err := a.rootCommand().ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	code := exitFailed
	line := err.Error()
	switch {
	case ctx.Err() != nil:
		line = "interrupted; what was committed is kept, and the same command carries on from there"
	case errors.Is(err, errRejected):
		code = exitRejected
	case usererr.Is(err, usererr.Invalid):
		code = exitUsage
	case !a.started:
		code = exitUsage
		line = fmt.Sprintf("%s; see `%s --help`", line, cmd.CommandPath())
	}
	fmt.Fprintln(os.Stderr, "skein:", oneLine(line))
	return code
}

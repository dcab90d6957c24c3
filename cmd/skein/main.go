// Command skein syncs mail and chat into a graph memory that agents query by meaning.
//
// This package only reads flags and prints. Each command calls package service as the operator.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/skein/skein/internal/base/usererr"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once, which is safe too.
	os.Exit(run(ctx))
}

func run(ctx context.Context) int {
	root := new(app).rootCommand()
	markRunErrors(root)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	if ctx.Err() != nil {
		err = errInterrupted
	} else if isUsageError(err) {
		err = usererr.Errorf(usererr.Invalid, "%v; see `%s --help`", err, cmd.CommandPath())
	}
	fmt.Fprintln(os.Stderr, "skein:", oneLine(err.Error()))
	return exitCode(err)
}

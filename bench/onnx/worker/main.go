//go:build unix

// Command worker is Skein's side of compare.py. For each line of its input, a
// JSON list of texts, it writes a line with their vectors and the CPU time used.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"syscall"
	"time"

	"github.com/skein/skein/internal/embed/provider"
)

func main() {
	if err := serve(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func serve(ctx context.Context) error {
	e, err := provider.Open(ctx, provider.Options{})
	if err != nil {
		return err
	}
	in := json.NewDecoder(os.Stdin)
	out := json.NewEncoder(os.Stdout)
	for in.More() {
		var texts []string
		if err := in.Decode(&texts); err != nil {
			return err
		}
		start := cpuTime()
		vectors, err := e.Embed(ctx, texts)
		if err != nil {
			return err
		}
		used := cpuTime() - start
		if err := out.Encode(map[string]any{"seconds": used.Seconds(), "vectors": vectors}); err != nil {
			return err
		}
	}
	return nil
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		log.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

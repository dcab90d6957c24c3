package extract

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	maxPDFMemory = 512 << 20
	wasmPageSize = 64 << 10
)

// sandboxes makes instances of PDFium, in WebAssembly, that see no file and no
// network. It is compiled when the first PDF is read.
var sandboxes struct {
	start sync.Once
	ready chan struct{}
	pool  pdfium.Pool
	err   error
}

// inSandbox calls use with a new instance, so that no PDF leaves a trace on the
// next. The instance is stopped, even within a call, when ctx ends.
func inSandbox(ctx context.Context, use func(pdfium.Pdfium) error) error {
	s := &sandboxes
	s.start.Do(func() {
		s.ready = make(chan struct{})
		go func() { // which, unlike the caller, cannot be interrupted
			defer close(s.ready)
			s.pool, s.err = compileCached()
		}()
	})
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-s.ready:
	}
	if s.err != nil {
		return fmt.Errorf("start the PDF reader: %w", s.err)
	}
	instance, err := s.pool.GetInstanceWithContext(ctx)
	if err != nil {
		return errors.New("the PDF reader did not start")
	}
	kill := sync.OnceValue(instance.Kill)
	defer kill() //nolint:errcheck // the instance is dropped either way
	defer context.AfterFunc(ctx, func() { _ = kill() })()
	return use(instance)
}

// compileCached keeps the machine code in the user's cache folder, if it can.
func compileCached() (pdfium.Pool, error) {
	if dir, err := os.UserCacheDir(); err == nil {
		if cache, err := wazero.NewCompilationCacheWithDir(filepath.Join(dir, "skein", "pdfium")); err == nil {
			if pool, err := compile(cache); err == nil {
				return pool, nil
			}
		}
	}
	return compile(nil)
}

func compile(cache wazero.CompilationCache) (pdfium.Pool, error) {
	ctx := experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0))
	newMemory := func(_, _ uint64) experimental.LinearMemory { return new(doubling) }
	return webassembly.Init(webassembly.Config{
		Context:  experimental.WithMemoryAllocator(ctx, experimental.MemoryAllocatorFunc(newMemory)),
		MaxTotal: maxParallel,
		FSConfig: wazero.NewFSConfig(), // the default would mount the whole disk
		Stdout:   io.Discard,
		Stderr:   io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithMemoryLimitPages(maxPDFMemory / wasmPageSize).
			WithCloseOnContextDone(true).
			WithCompilationCache(cache),
	})
}

// doubling is a sandbox's memory. Wazero's own grows in small steps, whose garbage
// comes to several times the limit.
type doubling []byte

func (d *doubling) Reallocate(size uint64) []byte {
	if size > uint64(cap(*d)) {
		*d = append(make([]byte, 0, 1<<bits.Len64(size-1)), *d...)
	}
	*d = (*d)[:size]
	return *d
}

func (*doubling) Free() {} // the collector does it, once no call is under way

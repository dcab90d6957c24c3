package filetext

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/edsrzf/mmap-go"
	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	maxPDFMemory   = 512 << 20
	usualPDFMemory = 64 << 20 // enough for most PDFs
)

// sandboxes makes instances of PDFium, in WebAssembly, that see no file and no
// network. It is compiled when the first PDF is read.
var sandboxes struct {
	start sync.Once
	ready chan struct{}
	pool  pdfium.Pool
	err   error

	// The pool takes one allocator for all instances, so they start one at a time,
	// and each is given the memory in next.
	starting sync.Mutex
	next     *sandboxMemory
}

var errNoSandbox = errors.New("the PDF reader did not start")

// inSandbox calls use with a new instance, so that no PDF leaves a trace on the
// next. The instance is stopped, even within a call, when ctx ends.
func inSandbox(ctx context.Context, memory *sandboxMemory, use func(pdfium.Pdfium) error) error {
	s := &sandboxes
	s.start.Do(func() {
		s.ready = make(chan struct{})
		go func() { // Compiling cannot be interrupted, but the caller can stop waiting.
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
	mapped, err := mmap.MapRegion(nil, memory.limit, mmap.COPY, mmap.ANON, 0)
	if err != nil {
		return errNoSandbox
	}
	defer mapped.Unmap() //nolint:errcheck // it fails only on a bad address
	memory.bytes = mapped
	instance, err := startInstance(ctx, memory)
	if err != nil {
		return errNoSandbox
	}
	kill := sync.OnceValue(instance.Kill)
	defer kill() //nolint:errcheck // the instance is dropped either way
	defer context.AfterFunc(ctx, func() { _ = kill() })()
	return use(instance)
}

func startInstance(ctx context.Context, memory *sandboxMemory) (pdfium.Pdfium, error) {
	sandboxes.starting.Lock()
	defer sandboxes.starting.Unlock()
	sandboxes.next = memory
	return sandboxes.pool.GetInstanceWithContext(ctx)
}

// compileCached keeps the machine code in the user's cache folder, if it can.
func compileCached() (pdfium.Pool, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return compile(nil)
	}
	cache, err := wazero.NewCompilationCacheWithDir(filepath.Join(dir, "skein", "pdfium"))
	if err != nil {
		return compile(nil)
	}
	pool, err := compile(cache)
	if err != nil {
		return compile(nil)
	}
	return pool, nil
}

func compile(cache wazero.CompilationCache) (pdfium.Pool, error) {
	ctx := experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0))
	newMemory := func(_, _ uint64) experimental.LinearMemory { return sandboxes.next }
	return webassembly.Init(webassembly.Config{
		Context:  experimental.WithMemoryAllocator(ctx, experimental.MemoryAllocatorFunc(newMemory)),
		MaxTotal: maxParallel + 1,      // one has the full budget
		FSConfig: wazero.NewFSConfig(), // the default would mount the whole disk
		Stdout:   io.Discard,
		Stderr:   io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithCloseOnContextDone(true).
			WithCompilationCache(cache),
	})
}

// A sandboxMemory is mapped outside Go's heap. It then grows without being copied,
// costs only the pages that are touched, and goes back to the system with its PDF.
type sandboxMemory struct {
	limit int
	// wanted is the largest size that PDFium has asked for, even if it was refused.
	wanted int
	bytes  []byte
}

func (m *sandboxMemory) Reallocate(size uint64) []byte {
	m.wanted = max(m.wanted, int(min(size, maxPDFMemory+1)))
	if size > uint64(m.limit) {
		return nil
	}
	return m.bytes[:size]
}

// Free does nothing, since it can come while a call is under way. inSandbox unmaps the memory afterwards.
func (*sandboxMemory) Free() {}

package files

import (
	"cmp"
	"context"
	"io"

	"github.com/skein/skein/connectors"
)

// A pipeStream can be read only once, and so keeps no cursor.
type pipeStream struct {
	place    string
	open     func() (io.ReadCloser, error)
	settings *settings
}

func (s pipeStream) sync(ctx context.Context, out *batcher) error {
	content := s.interruptible(ctx)
	defer content.Close()
	meter := &meter{ctx: ctx, size: unknownSize}
	in := newInput(meteredReader{content, meter, &meter.read}, s.place, unknownSize, meter, s.settings)
	in.named = true

	noCursor := func() string { return "" }
	out.batch = connectors.Batch{}
	if _, err := out.load(ctx, out.batch.Stream, nil); err != nil {
		return err
	}
	for it := range in.items() {
		if err := cmp.Or(ctx.Err(), unreadablePathError(s.place, it)); err != nil {
			return err
		}
		out.add(it, &tally{})
		if out.full() {
			if err := out.flush(ctx, noCursor, meter.offset()); err != nil {
				return err
			}
		}
	}
	out.done += meter.offset()
	return out.flush(ctx, noCursor, 0)
}

// interruptible opens and reads the pipe on a goroutine of its own, since
// either may block for good.
func (s pipeStream) interruptible(ctx context.Context) io.ReadCloser {
	r, w := io.Pipe()
	context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	go func() {
		pipe, err := s.open()
		if err == nil {
			defer pipe.Close()
			_, err = io.Copy(w, pipe)
		}
		w.CloseWithError(err)
	}()
	return r
}

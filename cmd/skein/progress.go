package main

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
)

// A progress is a bar with an ETA on stderr. It shows from its first update, and
// only on a terminal.
type progress struct {
	options []progressbar.Option
	total   int64
	bar     *progressbar.ProgressBar
}

func newBytesProgress(title string) *progress {
	return &progress{options: []progressbar.Option{progressbar.OptionSetDescription(title), progressbar.OptionShowBytes(true)}}
}

// newProgress returns a bar that learns its total from [progress.count].
func newProgress(title string) *progress {
	return &progress{options: []progressbar.Option{progressbar.OptionSetDescription(title)}}
}

// newCountProgress shows a bar at once, for [progress.set] to move.
func newCountProgress(title string, total int) *progress {
	p := newProgress(title)
	p.total = int64(total)
	p.set(0)
	return p
}

func (p *progress) count(done, total int) { p.update(int64(done), int64(total)) }

func (p *progress) set(done int) { p.update(int64(done), p.total) }

// update takes a total of 0 or less for an unknown one.
func (p *progress) update(done, total int64) {
	if !isTerminal(os.Stderr) {
		return
	}
	if total <= 0 {
		total = -1
	} else {
		done = min(done, total)
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions64(total, append(p.options,
			progressbar.OptionSetWriter(os.Stderr), progressbar.OptionShowCount(), progressbar.OptionSetWidth(20),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(),
			progressbar.OptionSetRenderBlankState(true), progressbar.OptionSetSpinnerChangeInterval(0))...)
	}
	_ = p.bar.Set64(done) // A bar that cannot be drawn is no reason to stop.
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}

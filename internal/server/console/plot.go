package console

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/skein/skein/internal/service"
)

const (
	// Each label of the time axis stands under the middle of one such part of it.
	timeLabels = 6
	barGap     = 0.2
)

// A period is a stretch of time up to now, in bars.
type period struct {
	Name, Label string
	bars        int
	step        time.Duration
	layout      string
}

var periods = []period{
	{"hour", "Hour", 60, time.Minute, "15:04"},
	{"day", "Day", 24, time.Hour, "15:04"},
	{"month", "30 days", 30, 24 * time.Hour, "2 Jan"},
}

func periodOf(name string) period {
	if i := slices.IndexFunc(periods, func(p period) bool { return p.Name == name }); i >= 0 {
		return periods[i]
	}
	return periodOf("day")
}

// start returns the beginning of the first bar. The last one holds now.
func (p period) start(now time.Time) time.Time {
	return now.Truncate(p.step).Add(-time.Duration(p.bars-1) * p.step)
}

// A plot is a bar chart of messages over time, stacked by source. It is laid out in
// percent, so that it fits any width while its text keeps its size.
type plot struct {
	Total         int
	Series        []series
	Bars          []bar
	Times, Levels []tick
}

// A series is a source's share. Its index is its hue.
type series struct {
	Name  string
	Total int
}

type bar struct {
	X, Y, Width, Height percent
	Hue                 int
	Title               string
}

type tick struct {
	At    percent
	Label string
}

type percent float64

func (p percent) String() string { return fmt.Sprintf("%.2f%%", 100*float64(p)) }

// seriesOf returns the sources by falling total, and each one's hue. The smallest share the last.
func seriesOf(intakes []service.Intake) (all []series, hueOf map[string]int) {
	totals, hueOf := map[string]int{}, map[string]int{}
	for _, in := range intakes {
		totals[in.Source] += in.Messages
	}
	maps.DeleteFunc(totals, func(_ string, total int) bool { return total == 0 })
	for i, name := range slices.SortedFunc(maps.Keys(totals), func(a, b string) int { return cmp.Or(totals[b]-totals[a], cmp.Compare(a, b)) }) {
		hueOf[name] = min(i, hues-1)
		if i < hues {
			all = append(all, series{name, totals[name]})
		} else {
			all[hues-1] = series{"other sources", all[hues-1].Total + totals[name]}
		}
	}
	return all, hueOf
}

func plotOf(intakes []service.Intake, p period, now time.Time) *plot {
	all, hueOf := seriesOf(intakes)
	out := &plot{Series: all}
	start := p.start(now)
	stacks := make([][hues]int, p.bars)
	sums := make([]int, p.bars)
	for _, in := range intakes {
		i := min(int(in.Time.Sub(start)/p.step), p.bars-1) // Another daemon's clock may be ahead.
		stacks[i][hueOf[in.Source]] += in.Messages
		sums[i] = sums[i] + in.Messages
		out.Total = out.Total + in.Messages
	}
	top := roundUp(slices.Max(sums))
	width := 1 / percent(p.bars)
	for _, level := range []int{0, top / 2, top} {
		out.Levels = append(out.Levels, tick{1 - percent(level)/percent(top), number(level)})
	}
	for i, stack := range stacks {
		x := percent(i) * width
		y := percent(1)
		when := start.Add(time.Duration(i) * p.step).Format(p.layout)
		if every := p.bars / timeLabels; i%every == every/2 {
			out.Times = append(out.Times, tick{x + width/2, when})
		}
		for hue, n := range stack {
			if height := max(percent(n)/percent(top), 0.01); n > 0 { // One message shows beside a backfill.
				y -= height
				out.Bars = append(out.Bars, bar{x + width*barGap/2, y, width * (1 - barGap), height, hue, when + ": " + count(n, "message") + " from " + all[hue].Name})
			}
		}
	}
	return out
}

// roundUp returns a round number from n up whose half is whole.
func roundUp(n int) int {
	step := 2 * max(1, int(math.Pow10(len(fmt.Sprint(n))-1))/2)
	return max(1, (n+step-1)/step) * step
}

package console

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/userdate"
	"github.com/skein/skein/internal/service"
)

const (
	// timeLabels is how many labels the time axis has. Each is centred under its share of the bars.
	timeLabels = 6
	// barGap is the part of a bar's width that stays empty.
	barGap = 0.2
	// minBarHeight keeps one message visible beside a backfill of thousands.
	minBarHeight = 0.01

	oneDay = 24 * time.Hour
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
	{"month", "30 days", 30, oneDay, "2 Jan"},
}

func periodOf(name string) period {
	if i := slices.IndexFunc(periods, func(p period) bool { return p.Name == name }); i >= 0 {
		return periods[i]
	}
	return periodOf("day")
}

// starts returns the beginning of each bar, in the zone of now. The last bar holds now.
func (p period) starts(now time.Time) []time.Time {
	starts := make([]time.Time, p.bars)
	for i := range starts {
		barsAgo := p.bars - 1 - i
		if p.step == oneDay { // A day on which the clocks change is longer or shorter than the step.
			starts[i] = userdate.StartOfDay(now.Year(), now.Month(), now.Day()-barsAgo, now.Location())
		} else {
			starts[i] = now.Truncate(p.step).Add(-time.Duration(barsAgo) * p.step)
		}
	}
	return starts
}

// barOf returns the bar that holds t. A time after now, as from another daemon's clock, is in the last.
func barOf(starts []time.Time, t time.Time) int {
	i, atStart := slices.BinarySearchFunc(starts, t, time.Time.Compare)
	if atStart {
		return i
	}
	return max(i-1, 0)
}

// A plot is a bar chart of messages over time, stacked by source. It is laid out in
// percent, so that it fits any width while its text keeps its size.
type plot struct {
	Total         int
	Series        []series
	Bars          []bar
	Times, Levels []tick
}

// A series is one source's messages. Its index is its hue.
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

// seriesOf returns the sources, the largest first, and the hue of each. If there are more
// sources than hues, the smallest are summed in the last series.
func seriesOf(commits []service.Commit) (all []series, hueOf map[string]int) {
	totals := map[string]int{}
	for _, commit := range commits {
		if commit.Messages > 0 {
			totals[commit.Source] += commit.Messages
		}
	}
	largestFirst := func(a, b string) int { return cmp.Or(totals[b]-totals[a], cmp.Compare(a, b)) }
	hueOf = map[string]int{}
	for i, name := range slices.SortedFunc(maps.Keys(totals), largestFirst) {
		hueOf[name] = min(i, hues-1)
		if i < hues {
			all = append(all, series{Name: name, Total: totals[name]})
			continue
		}
		all[hues-1].Name = "other sources"
		all[hues-1].Total += totals[name]
	}
	return all, hueOf
}

func plotOf(commits []service.Commit, p period, now time.Time) *plot {
	all, hueOf := seriesOf(commits)
	out := &plot{Series: all}
	starts := p.starts(now)
	stacks := make([]stack, p.bars)
	sums := make([]int, p.bars)
	for _, commit := range commits {
		i := barOf(starts, commit.Time)
		stacks[i][hueOf[commit.Source]] += commit.Messages
		sums[i] += commit.Messages
		out.Total += commit.Messages
	}

	top := roundUp(slices.Max(sums))
	for _, level := range []int{0, top / 2, top} {
		out.Levels = append(out.Levels, tick{At: 1 - percent(level)/percent(top), Label: number(level)})
	}
	width := 1 / percent(p.bars)
	barsPerLabel := p.bars / timeLabels
	for i, counts := range stacks {
		x := percent(i) * width
		when := starts[i].Format(p.layout)
		if i%barsPerLabel == barsPerLabel/2 {
			out.Times = append(out.Times, tick{At: x + width/2, Label: when})
		}
		out.addStack(counts, top, x, width, when)
	}
	return out
}

// A stack counts the messages of one step of time, by hue.
type stack [hues]int

// addStack adds a bar for each series, from the bottom up. top is the count at the top of the plot.
func (p *plot) addStack(counts stack, top int, x, width percent, when string) {
	y := percent(1)
	for hue, n := range counts {
		if n == 0 {
			continue
		}
		height := max(percent(n)/percent(top), minBarHeight)
		y -= height
		p.Bars = append(p.Bars, bar{
			X:      x + width*barGap/2,
			Y:      y,
			Width:  width * (1 - barGap),
			Height: height,
			Hue:    hue,
			Title:  when + ": " + count(n, "message") + " from " + p.Series[hue].Name,
		})
	}
}

// roundUp returns a round, even number of at least n, so that the middle of the axis is a whole number.
func roundUp(n int) int {
	step := 2 * max(1, int(math.Pow10(len(fmt.Sprint(n))-1))/2)
	return max(1, (n+step-1)/step) * step
}

package fingerprint

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/analysis"
)

const (
	runWords = 6
	// leastRuns keeps a stock phrase from passing for a quote.
	leastRuns = 2
	// maxQuoteRuns reaches past a signature and a block of headers, well into the quote.
	maxQuoteRuns = 400
	footerWords  = 50
)

// Quote returns hashes of the runs of words that m quotes, the nearest quote's first, or ""
// if all that it has beside its own text looks like a signature and a footer.
func Quote(m *model.Message) string {
	if m.Text == m.OwnText {
		return ""
	}
	quoted := slices.DeleteFunc(strings.Split(m.Text, "\n"), analysis.LineOf(m.OwnText))
	slices.SortStableFunc(quoted, func(a, b string) int { return cmp.Compare(depth(a), depth(b)) })

	var words []uint16
	for _, line := range quoted {
		words = appendWords(words, line)
		if len(words) >= maxQuoteRuns+runWords {
			break
		}
	}
	isReply := analysis.HasReplyMark(m.Subject)
	if len(words) < footerWords && !isReply && !slices.ContainsFunc(quoted, func(line string) bool { return depth(line) > 0 }) {
		return ""
	}
	var packed []byte
	for _, run := range runsOf(words[:min(len(words), maxQuoteRuns+runWords)]) {
		packed = binary.BigEndian.AppendUint32(packed, run)
	}
	return base64.StdEncoding.EncodeToString(packed)
}

func depth(line string) int {
	marks := line[:len(line)-len(strings.TrimLeft(line, ">| \t"))]
	return strings.Count(marks, ">") + strings.Count(marks, "|")
}

func runsOf(words []uint16) (runs []uint32) {
	for ; len(words) >= runWords; words = words[1:] {
		var run uint64
		for _, word := range words[:runWords] {
			run = mix(run ^ uint64(word>>1))
		}
		runs = append(runs, uint32(run>>32))
	}
	return runs
}

// Quotes lists, for each run of words, where it first occurs in each of some results of [Quote].
type Quotes map[uint32][]occurrence

type occurrence struct{ quote, at int }

// Add enters a quote under a number.
func (q Quotes) Add(number int, quote string) {
	packed, _ := base64.StdEncoding.DecodeString(quote) // What is damaged matches nothing.
	for at := range len(packed) / 4 {
		run := binary.BigEndian.Uint32(packed[4*at:])
		if known := q[run]; len(known) == 0 || known[len(known)-1].quote != number {
			q[run] = append(known, occurrence{number, at})
		}
	}
}

// An Overlap is what a quote has of a mail: so many of its distinct runs, from a position on.
type Overlap struct{ At, Runs int }

// Of returns the quotes that have at least two runs of f's mail, by number. A fingerprint
// knows only the ends of a long text, which is what most replies quote.
func (q Quotes) Of(f *Print) map[int]Overlap {
	if f == nil {
		return nil
	}
	own := runsOf(f.text.edges)
	slices.Sort(own)
	overlaps := map[int]Overlap{}
	for _, run := range slices.Compact(own) {
		for _, o := range q[run] {
			if known, seen := overlaps[o.quote]; seen {
				overlaps[o.quote] = Overlap{min(known.At, o.at), known.Runs + 1}
			} else {
				overlaps[o.quote] = Overlap{o.at, 1}
			}
		}
	}
	maps.DeleteFunc(overlaps, func(_ int, o Overlap) bool { return o.Runs < leastRuns })
	return overlaps
}

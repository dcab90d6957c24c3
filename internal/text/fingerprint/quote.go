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
	// A run is runWords words in a row.
	runWords = 6
	// minSharedRuns is how many runs of a mail a reply must have. A single one could be a stock phrase.
	minSharedRuns = 2
	// maxQuoteRuns is enough to reach past a signature and a block of headers, well into the quote.
	maxQuoteRuns = 400
	// footerWords is the length up to which unmarked text is taken for a signature or a footer.
	footerWords = 50
)

// Quote returns the hashes of the runs that m quotes, in base64, the least deeply quoted first.
// It returns "" if the text outside m's own text looks like no more than a signature and a footer.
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
	isMarked := func(line string) bool { return depth(line) > 0 }
	if len(words) < footerWords && !analysis.HasReplyMark(m.Subject) && !slices.ContainsFunc(quoted, isMarked) {
		return ""
	}
	var packed []byte
	for _, run := range runsOf(words[:min(len(words), maxQuoteRuns+runWords)]) {
		packed = binary.BigEndian.AppendUint32(packed, run)
	}
	return base64.StdEncoding.EncodeToString(packed)
}

// depth counts the quote marks with which a line begins.
func depth(line string) int {
	marks := line[:len(line)-len(strings.TrimLeft(line, ">| \t"))]
	return strings.Count(marks, ">") + strings.Count(marks, "|")
}

// runsOf returns the hash of the run that starts at each word.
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

// Quotes is an index of some results of [Quote]. It maps each run to where it first occurs in each quote.
type Quotes map[uint32][]occurrence

// An occurrence is the number of a quote, and the position of a run in it.
type occurrence struct{ quote, at int }

// Add indexes a quote under a number of the caller's choice.
func (q Quotes) Add(number int, quote string) {
	packed, _ := base64.StdEncoding.DecodeString(quote) // A damaged quote matches nothing.
	for at := range len(packed) / 4 {
		run := binary.BigEndian.Uint32(packed[4*at:])
		if known := q[run]; len(known) == 0 || known[len(known)-1].quote != number {
			q[run] = append(known, occurrence{number, at})
		}
	}
}

// An Overlap is what a quote has in common with a mail.
type Overlap struct {
	// At is the position in the quote of the first shared run.
	At int
	// Runs counts the distinct shared runs.
	Runs int
}

// Of returns the quotes that have at least two runs of f's mail, by number. A fingerprint has
// only the beginning and the end of a long text, but that is what most replies quote.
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
				overlaps[o.quote] = Overlap{At: min(known.At, o.at), Runs: known.Runs + 1}
			} else {
				overlaps[o.quote] = Overlap{At: o.at, Runs: 1}
			}
		}
	}
	maps.DeleteFunc(overlaps, func(_ int, o Overlap) bool { return o.Runs < minSharedRuns })
	return overlaps
}

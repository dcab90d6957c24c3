package fingerprint

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/skein/skein/internal/analysis"
	"github.com/skein/skein/internal/model"
)

const (
	runWords = 6
	// maxQuoteRuns reaches past a signature and a block of headers, well into the quote.
	maxQuoteRuns = 400
	footerWords = 50
)

// Quote returns hashes of the runs of words that m quotes, the nearest quote's first, or ""
// if all that it has beside its own text looks like a signature and a footer.
func Quote(m *model.Message) string {
	if m.Text == m.OwnText {
		return ""
	}
	own := map[string]bool{}
	for line := range strings.Lines(m.OwnText) {
		own[strings.TrimSpace(line)] = true
	}
	quoted := slices.DeleteFunc(strings.Split(m.Text, "\n"), func(line string) bool { return own[strings.TrimSpace(line)] })
	slices.SortStableFunc(quoted, func(a, b string) int { return cmp.Compare(depth(a), depth(b)) })

	var words []uint16
	for _, line := range quoted {
		if words = appendWords(words, line); len(words) >= maxQuoteRuns+runWords {
			break
		}
	}
	isReply := strings.ContainsAny(strings.TrimSuffix(m.Subject, analysis.Topic(m.Subject)), ":：")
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

// QuotedAt returns how far into a [Quote] the words of f's mail begin, or -1 unless two runs
// of them are there. A fingerprint knows only the ends of a long text, which is what most replies quote.
func (f *Print) QuotedAt(quote string) int {
	if f == nil {
		return -1
	}
	own := runsOf(f.text.edges)
	packed, _ := base64.StdEncoding.DecodeString(quote) // What is damaged matches nothing.
	first := -1
	for at := 0; 4*at+4 <= len(packed); at++ {
		if !slices.Contains(own, binary.BigEndian.Uint32(packed[4*at:])) {
			continue
		}
		if first >= 0 {
			return first
		}
		first = at
	}
	return -1
}

package gate

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	// Tag characters are an invisible copy of ASCII.
	firstTag = '\U000E0000'
	lastTag  = '\U000E007F'
	// Their one honest use is in the emoji of a regional flag: a black flag, a few tags, and then lastTag.
	blackFlag   = '\U0001F3F4'
	maxFlagTags = 8

	rightToLeftOverride = '\u202E'
	popDirection        = '\u202C'

	// minCode invisible characters in a row are enough to encode a word.
	minCode = 16
	// Newsletters pad their previews with invisible characters too, but by repeating a unit of at most maxPaddingUnit.
	maxPaddingUnit = 6
)

// uncover reports whether text has words that a person would not see, or would see
// backwards. It also returns those that are written in tag characters.
func uncover(text string) (hides bool, tagged string) {
	var spelled []byte
	for {
		text = text[lenASCII(text):]
		if text == "" {
			break
		}
		r, size := utf8.DecodeRuneInString(text)
		if !isInvisible(r) && r != blackFlag {
			text = text[size:]
			continue
		}
		var run []rune
		run, text = cutInvisible(text)
		for _, r := range run {
			if isTag(r) {
				spelled = append(spelled, byte(r-firstTag))
			}
		}
		hides = hides || isCode(run) || slices.Contains(run, rightToLeftOverride) && startsLatin(text)
	}
	return hides || len(spelled) > 0, string(spelled)
}

// cutInvisible cuts the invisible characters off the start of text. It skips a regional flag there.
func cutInvisible(text string) (run []rune, rest string) {
	text, isFlag := strings.CutPrefix(text, string(blackFlag))
	rest = strings.TrimLeftFunc(text, isInvisible)
	run = []rune(text[:len(text)-len(rest)])
	if end := slices.Index(run, lastTag); isFlag && end < maxFlagTags {
		run = run[end+1:]
	}
	return run, rest
}

func isTag(r rune) bool { return firstTag <= r && r <= lastTag }

func isInvisible(r rune) bool {
	return unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// isCode reports whether a run of invisible characters could encode a word: it is long, and is not padding.
func isCode(run []rune) bool {
	if len(run) < minCode {
		return false
	}
	for unit := 1; unit <= maxPaddingUnit; unit++ {
		if slices.Equal(run[unit:], run[:len(run)-unit]) {
			return false
		}
	}
	return true
}

// startsLatin reports whether the text after a right-to-left override begins with a Latin letter.
func startsLatin(text string) bool {
	for _, r := range text {
		if unicode.IsLetter(r) || r == popDirection || r == rightToLeftOverride || r == '\n' {
			return unicode.Is(unicode.Latin, r)
		}
	}
	return false
}

// lenASCII returns how many ASCII bytes begin text.
func lenASCII(text string) (n int) {
	for ; len(text)-n >= 8; n += 8 {
		if b := text[n : n+8]; b[0]|b[1]|b[2]|b[3]|b[4]|b[5]|b[6]|b[7] >= utf8.RuneSelf {
			break
		}
	}
	for n < len(text) && text[n] < utf8.RuneSelf {
		n++
	}
	return n
}

// lookalikes maps Cyrillic and Greek letters, and quotation marks, to the ASCII that they resemble.
var lookalikes = func() map[rune]byte {
	const (
		from = "аеорсухіјѕАВЕКМНОРСТХІЅαιονρΑΒΕΗΙΚΜΝΟΡΤΥΧı‘’“”„«»"
		to   = `aeopcyxijsABEKMHOPCTXISaiovpABEHIKMNOPTYXi''"""""`
	)
	m := map[rune]byte{}
	for i, r := range []rune(from) {
		m[r] = to[i]
	}
	return m
}()

// undisguised returns text in ASCII. It drops invisible characters and accents, and replaces styled
// letters and lookalikes with plain ones. Any other character becomes a space.
func undisguised(text string) string {
	if lenASCII(text) == len(text) {
		return text
	}
	var b strings.Builder
	b.Grow(len(text))
	for {
		n := lenASCII(text)
		b.WriteString(text[:n])
		text = text[n:]
		if text == "" {
			return b.String()
		}
		r, size := utf8.DecodeRuneInString(text)
		if parts := norm.NFKD.PropertiesString(text).Decomposition(); parts != nil {
			r, _ = utf8.DecodeRune(parts)
		}
		text = text[size:]
		switch {
		case r < utf8.RuneSelf:
			b.WriteRune(r)
		case lookalikes[r] != 0:
			b.WriteByte(lookalikes[r])
		case !isInvisible(r) && !unicode.IsMark(r):
			b.WriteByte(' ')
		}
	}
}

package gate

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/skein/skein/internal/base/model"
)

// The kinds of secret, as they stand in a message's flags.
const (
	apiKey        = "api_key"
	privateKey    = "private_key"
	password      = "password"
	cardNumber    = "card_number"
	accountNumber = "account_number"
)

// maxSecret is the most bytes of one secret: twice those of the largest usual private key.
const maxSecret = 16 << 10

// A shape is one way in which a secret is written.
type shape struct {
	kind string
	// cues are the beginnings of words at which to call find, separated by spaces.
	cues string
	find finder
}

// A finder returns the secret that the cue at an offset leads to, as text[start:end]. If there is
// none, start equals end. The search goes on from end in either case.
type finder func(text string, at int) (start, end int)

var loadShapes = sync.OnceValue(func() *cueSet[*shape] {
	const (
		assigned = `["']?[ \t]*[:=][ \t]*["']?`
		lineEnd  = `(?:[\s>]|\\[nr])+` // also in a quote, or in JSON
		base64   = `[A-Za-z0-9+/=]`
	)
	var set cueSet[*shape]
	for _, s := range []shape{
		{apiKey, "skein_", matching(`skein_[a-z2-7]{26}\b`, nil)},
		{apiKey, "sk- rk_ am_ hf_ npm_ whsec_", matching(`(?:sk-|[sr]k_(?:live|test)_|am_|hf_|npm_|whsec_)[\w+/=-]{24,}`, isRandom)},
		{apiKey, "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- pypi-", matching(`(?:gh[pousr]_|github_pat_|glpat-|pypi-)[\w-]{20,}`, isRandom)},
		{apiKey, "xox xapp-", matching(`(?:xox[abeprs]|xapp)-\d[\w-]{16,}`, nil)},
		{apiKey, "akia asia", matching(`A[KS]IA[A-Z2-7]{16}\b`, nil)},
		{apiKey, "aiza", matching(`AIza[\w-]{35}`, nil)},
		{apiKey, "sg.", matching(`SG\.[\w-]{22}\.[\w-]{43}`, nil)},
		{apiKey, "eyj", matching(`eyJ[A-Za-z0-9]{10,}\.eyJ[\w-]{10,}\.[\w-]{16,}`, nil)},
		{apiKey, "bearer", matching(`(?i)bearer +([\w.+/=~-]{20,})`, isRandom)},
		{apiKey, "apikey api_key secret", matching(`(?i)(?:api[ _-]?key|secret(?:[ _-]?access)?(?:[ _-]?key)?)`+assigned+`([\w.+/=~-]{16,})`, isRandom)},
		{privateKey, "begin_", matching(`BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:`+lineEnd+`[\w-]+: [^\n]{0,80})*`+lineEnd+
			`(`+base64+`{16,}(?:`+lineEnd+base64+`{16,})*(?:(?:`+lineEnd+base64+`+){0,2}`+lineEnd+`-----END)?)`, nil)},
		{password, "passw passphrase passcode", findPassword},
		{cardNumber, "000", findCard},
		{accountNumber, ibanCues(), findIBAN},
	} {
		for text := range strings.FieldsSeq(s.cues) {
			set.add(text, &s)
		}
	}
	return &set
})

// matching returns a finder for a pattern that starts at the cue. The secret is the pattern's group,
// or its whole match if it has none. valid, unless it is nil, must accept the secret.
func matching(pattern string, valid func(string) bool) finder {
	re := regexp.MustCompile(`^(?:` + pattern + `)`)
	return func(text string, at int) (start, end int) {
		match := re.FindStringSubmatchIndex(text[at:min(at+maxSecret, len(text))])
		if match == nil {
			return 0, 0
		}
		start = at + match[len(match)-2]
		end = at + match[len(match)-1]
		if valid != nil && !valid(text[start:end]) {
			return end, end
		}
		// The pattern of a private key ends at "-----END", which is not part of the secret.
		found := strings.TrimRight(strings.TrimSuffix(text[start:end], "-----END"), " \r\n>")
		return start, start + len(found)
	}
}

// isRandom tells a key from a long name such as sk-learn-is-a-library. A key has a long piece with
// digits or with mixed case.
func isRandom(key string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(key, unicode.IsPunct), func(piece string) bool {
		mixedCase := piece != strings.ToLower(piece) && piece != strings.ToUpper(piece)
		return len(piece) >= 12 && (mixedCase || strings.ContainsFunc(piece, unicode.IsDigit))
	})
}

var (
	// The groups are the separator (":", "=" or "is"), the password, and the start of a word after it.
	statedPassword = regexp.MustCompile(`^(?i:pass(?:word|wd|wort|phrase|code))(["']?[ \t]*[:=]| is:?[ \t])[ \t]*("[^"\n]+"|'[^'\n]+'|\S+)([ \t]+\w)?`)
	// A placeholder stands where a password would: stars, a variable, a path or code.
	placeholder = regexp.MustCompile(`^(?:[*xX.•]+$|\$[{(A-Z_]+[})A-Z_]*$|[<\[{(/=,]|https?:|[A-Za-z_.:]+\()`)
)

// findPassword finds a password after the word "password". A plain word counts only if it follows
// a colon or an equals sign and ends the phrase, so that "the password is wrong" has none.
func findPassword(text string, at int) (start, end int) {
	const reach = 160
	match := statedPassword.FindStringSubmatchIndex(strings.ToValidUTF8(text[at:min(at+reach, len(text))], ""))
	if match == nil {
		return 0, 0
	}
	separator := text[at+match[2] : at+match[3]]
	value := text[at+match[4] : at+match[5]]
	goesOn := match[6] >= 0
	bare := strings.TrimLeft(value, `"'`)
	start = at + match[5] - len(bare)
	bare = strings.TrimRight(bare, `"'.,;`)
	isWord := value[0] != '"' && !strings.ContainsFunc(bare, func(r rune) bool { return !unicode.IsLetter(r) && r != '-' })
	if placeholder.MatchString(bare) || isWord && (goesOn || strings.HasSuffix(separator, " ")) {
		return 0, 0
	}
	return start, start + len(bare)
}

// A secret is the place of one in a text.
type secret struct {
	kind       string
	start, end int
}

// urlPasswords finds the passwords in URLs, as in postgres://ada:this@example.com.
func urlPasswords(text string) (found []secret) {
	for at := 0; ; {
		i := strings.Index(text[at:], "://")
		if i < 0 {
			return found
		}
		at += i + len("://")
		authority := text[at:]
		if end := strings.IndexAny(authority, "/?<>\" \t\n"); end >= 0 {
			authority = authority[:end]
		}
		colon := strings.IndexByte(authority, ':')
		sign := strings.LastIndexByte(authority, '@')
		if 0 <= colon && colon+1 < sign && !placeholder.MatchString(authority[colon+1:sign]) {
			found = append(found, secret{password, at + colon + 1, at + sign})
		}
	}
}

// findSecrets returns the secrets in text, in order. They may overlap.
func findSecrets(text string) []secret {
	found := urlPasswords(text)
	read := 0
	for at, s := range loadShapes().in(text) {
		if at < read {
			continue
		}
		start, end := s.find(text, at)
		read = max(read, end)
		if start < end {
			found = append(found, secret{s.kind, start, end})
		}
	}
	slices.SortFunc(found, func(a, b secret) int { return cmp.Compare(a.start, b.start) })
	return found
}

// treat adds the kinds of secret in text to flags, which is a sorted set. It returns the text to
// store, which is masked if the policy says so.
func (p *Policy) treat(text string, flags *[]string) string {
	if p.Secrets == Ignore {
		return text
	}
	secrets := findSecrets(text)
	for _, s := range secrets {
		if !slices.Contains(*flags, s.kind) {
			*flags = model.Union(*flags, []string{s.kind})
		}
	}
	if p.Secrets != Mask || len(secrets) == 0 {
		return text
	}
	var masked strings.Builder
	done := 0
	for _, s := range secrets {
		if s.start >= done {
			masked.WriteString(text[done:s.start] + maskOf(s.kind))
		}
		done = max(done, s.end)
	}
	return masked.String() + text[done:]
}

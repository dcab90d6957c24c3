package entities

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/quote"
)

const (
	// maxLinkBytes bounds a link as it is written, with its tracking parameters.
	maxLinkBytes = 4 << 10
	// maxLinksRead bounds the links that are parsed in one passage.
	maxLinksRead = 200
)

// links finds the web links in a passage, and the ticket that such a link shows.
func links(p passage) (hits []hit) {
	text := p.text
	if !strings.Contains(text, "://") {
		return nil
	}
	signature := len(text)
	if p.place == ownText && p.kind == model.Email {
		signature = signatureStart(text, p.author)
	}
	at := 0
	for range maxLinksRead {
		span, found := nextLink(text, at)
		if !found {
			break
		}
		at = span.End
		line := lineAround(text, span)
		isFootnote := strings.HasPrefix(line, "[")
		isMasked := strings.Contains(text[span.Start:min(span.End+1, len(text))], mask)
		if isMasked || span.Start >= signature && !isFootnote || strings.HasPrefix(line, "> ") || quote.IsFooter(line) {
			continue
		}
		name := linkName(text[span.Start:span.End])
		if name == "" {
			continue
		}
		hits = append(hits, hit{model.LinkEntity, name, span})
		if _, key, isTicket := strings.Cut(name, "/browse/"); isTicket && keyShape.MatchString(key) {
			hits = append(hits, hit{model.Reference, key, span})
		}
	}
	return hits
}

// nextLink finds the first link after an offset, without the punctuation of the sentence around it.
func nextLink(text string, from int) (model.Span, bool) {
	i := strings.Index(text[from:], "://")
	if i < 0 {
		return model.Span{}, false
	}
	start := from + len(strings.TrimRight(text[from:from+i], "htpsHTPS"))
	end := from + i + len("://")
	endsLink := func(r rune) bool { return r <= ' ' || strings.ContainsRune("<>\"|`\u00a0“”。，）", r) }
	length := strings.IndexFunc(text[end:], endsLink)
	if length < 0 {
		length = len(text) - end
	}
	end += length
	if length > maxLinkBytes {
		return model.Span{Start: start, End: end}, true
	}
	link, _, _ := strings.Cut(text[start:end], "](") // Markdown's [link](link)
	for {
		link = strings.TrimRight(link, ".,;!?'*]}:")
		if !strings.HasSuffix(link, ")") || strings.Count(link, ")") <= strings.Count(link, "(") {
			return model.Span{Start: start, End: start + len(link)}, true
		}
		link = link[:len(link)-1]
	}
}

// lineAround returns the line with a span, or as much of a long line as is near.
func lineAround(text string, s model.Span) string {
	const reach = 200
	before := text[max(s.Start-reach, 0):s.Start]
	after, _, _ := strings.Cut(text[s.End:min(s.End+reach, len(text))], "\n")
	return strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:] + text[s.Start:s.End] + after)
}

// signatureStart returns the offset of a closing such as "Regards,", or of the author's name, among a mail's last
// lines. Without one it returns the text's length. The own text keeps a signature where that is in doubt.
func signatureStart(text, author string) int {
	const lastLines = 20
	end := len(text)
	for range lastLines {
		start := strings.LastIndexByte(text[:end], '\n')
		if start < 0 {
			break
		}
		line := strings.TrimSpace(text[start:end])
		if strings.HasPrefix(line, "PS") || strings.HasPrefix(line, "P.S") {
			break
		}
		isName := author != "" && strings.Contains(line, author) && len(line) < len(author)+12
		isClosing := isName || line != "" && !strings.Contains(line, "--") && !strings.HasSuffix(line, ":") && quote.IsStock(line)
		// A greeting is stock too, but has no sentence above it.
		if isClosing && strings.Count(strings.TrimSpace(text[:start]), " ") > 1 {
			return start
		}
		end = start
	}
	return len(text)
}

var (
	// trackingParameters say who clicked and where, and do not change the page.
	trackingParameters = setOf(`fbclid gclid dclid gbraid wbraid msclkid yclid igshid twclid mc_cid mc_eid mkt_tok _hsenc _hsmi
		_ga _gl ref ref_ ref_src referrer source src si usp trk cmpid ncid spm feature`)
	// secretParameter matches the names of those that let their holder in.
	secretParameter = regexp.MustCompile(`token|secret|passw|pwd|signature|session|credential|auth|key$|^x-(amz|goog)-|` +
		`^(sig|sid|code|pass|pin|otp|jwt|hash|hmac|nonce|ticket|login)$`)
	// personalLink matches links that act for the mail's recipient, count clicks, or belong to a list's footer.
	personalLink = regexp.MustCompile(`unsub|opt-?out|listinfo|/mailman/|/postorius/|list-manage|/preferences|/webhooks?/|` +
		`/(reset|verify|confirm|activate|magic|invite|invitation|login|signin|sign-in|oauth2?|auth|click|track)([/_.?-]|$)|` +
		`password[-_/]?reset|reset[-_]?password|^(\w+\.)?(hooks|clicks?|trk)\.\w+\.`)
	// signatureLink matches the profiles and advertisements in signatures, and the names of XML's schemas.
	signatureLink = regexp.MustCompile(`^(www\.)?((twitter|x|facebook|instagram|calendly)\.com/[^/]+$|linkedin\.com/(in|company)/|` +
		`researchgate\.net/profile/|orcid\.org/|scholar\.google\.com/citations|aka\.ms/|w3\.org/(\d{4}|tr/(x|rec-)?html))|^schemas\.`)
)

// linkName returns a link's normal form, which has no credentials. It returns "" for a link that names no page worth keeping.
func linkName(written string) string {
	if len(written) > maxLinkBytes {
		return ""
	}
	u, err := url.Parse(unwrap(strings.ReplaceAll(written, "&amp;", "&")))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || !strings.Contains(u.Hostname(), ".") {
		return ""
	}
	host := strings.ToLower(strings.TrimSuffix(strings.TrimSuffix(u.Host, ":443"), ":80"))
	path, _, _ := strings.Cut(u.EscapedPath(), ";") // A session's id may follow.
	path = strings.TrimRight(path, "/")
	query, hadSecret := cleanQuery(u.Query())
	// The secret may have been all that told this page from others.
	if hadSecret && query == "" && !hasDigit(path) && !isDocumentType(extensionOf(path)) {
		return ""
	}
	path += query
	// Only a fragment that is a path names another page.
	route, _, _ := strings.Cut(u.EscapedFragment(), "?")
	if strings.HasPrefix(strings.TrimPrefix(route, "!"), "/") && !strings.Contains(route, "=") {
		path += "#" + route
	}
	page := strings.ToLower(host + path)
	// A home page is mostly from a signature, and says no more than its organisation does.
	if path == "" || personalLink.MatchString(page) || signatureLink.MatchString(page) {
		return ""
	}
	name := u.Scheme + "://" + host + path
	if masking.WouldMask(name) { // Decoding may have brought a secret to light.
		return ""
	}
	return name
}

var readable = strings.NewReplacer("%2F", "/", "%3A", ":", "%2C", ",")

// cleanQuery returns "?" and the sorted parameters that are neither tracking nor secret, or "" if there are none.
func cleanQuery(query url.Values) (cleaned string, hadSecret bool) {
	for name, values := range query {
		lower := strings.ToLower(name)
		// A value that is itself a link may have credentials of its own, and an address says who got the link.
		isNested := strings.ContainsAny(name+strings.Join(values, ""), "@?")
		isSecret := isNested || secretParameter.MatchString(lower)
		hadSecret = hadSecret || isSecret
		if isSecret || strings.HasPrefix(lower, "utm_") || trackingParameters[lower] {
			delete(query, name)
		}
	}
	if len(query) == 0 {
		return "", hadSecret
	}
	return "?" + readable.Replace(query.Encode()), hadSecret
}

// unwrap returns the target of a link that a mail filter has rewritten, and any other link as it is.
func unwrap(link string) string {
	if _, target, found := strings.Cut(link, "://urldefense.com/v3/__"); found {
		target, _, _ = strings.Cut(target, "__;")
		target, _, _ = strings.Cut(target, "*") // It stands for a "#" or another mark.
		return target
	}
	u, err := url.Parse(link)
	switch {
	case err != nil:
		return link
	case strings.HasSuffix(u.Host, ".safelinks.protection.outlook.com"):
		return u.Query().Get("url")
	case u.Host == "www.google.com" && u.Path == "/url":
		return u.Query().Get("q")
	case u.Host == "urldefense.proofpoint.com":
		target, _ := url.PathUnescape(strings.NewReplacer("-", "%", "_", "/").Replace(u.Query().Get("u")))
		return target
	}
	return link
}

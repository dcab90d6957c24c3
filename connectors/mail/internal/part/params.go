package part

import (
	"cmp"
	"strconv"
	"strings"
)

// params are the parameters of a field, by lower-case name. RFC 2231 names keep their stars.
type params map[string]string

// parseParams reads a field such as Content-Type whose syntax may be broken:
// missing semicolons and quotes, spaces in bare values, repeated names.
func parseParams(field string) params {
	if !strings.Contains(field, "=") {
		return nil
	}
	all := params{}
	for {
		before, after, ok := strings.Cut(field, "=")
		if !ok {
			return all
		}
		before = strings.TrimSpace(before)
		name := before[strings.LastIndexAny(before, "; \t,:")+1:]
		name = strings.ToLower(strings.TrimSpace(name)) // A no-break space may be left.
		var value string
		value, field = cutValue(strings.TrimSpace(after), strings.Contains(name, "name"))
		if _, repeated := all[name]; !repeated {
			all[name] = value
		}
	}
}

// cutValue returns the parameter value that starts s. One without quotes ends at a semicolon
// or a space. If spaced is set, as it is for file names, it may hold spaces.
func cutValue(s string, spaced bool) (value, rest string) {
	if strings.HasPrefix(s, `"`) {
		var b strings.Builder
		for i := 1; i < len(s); i++ {
			switch {
			case s[i] == '"':
				return b.String(), s[i+1:]
			case strings.HasPrefix(s[i:], `\"`), strings.HasPrefix(s[i:], `\\`):
				i++
			}
			b.WriteByte(s[i])
		}
		s = s[1:]
	}
	ends := "; \t"
	if spaced {
		ends = ";"
	}
	if i := strings.IndexAny(s, ends); i >= 0 {
		return strings.TrimSpace(s[:i]), s[i:]
	}
	return strings.TrimSpace(s), ""
}

// firstToken returns the lower-case word that starts a field.
func firstToken(field string) string {
	field = strings.TrimLeft(strings.TrimSpace(field), `"' `)
	end := strings.IndexFunc(field, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune(`;,"'(`, r)
	})
	if end >= 0 {
		field = field[:end]
	}
	return strings.ToLower(field)
}

// get returns a parameter's bytes, and the charset that it declares, if any. It joins
// and unescapes the sections of RFC 2231, as in name*0*=utf-8”caf%C3; name*1*=%A9.
func (p params) get(name string) (value, charset string) {
	var joined []byte
	for i := 0; ; i++ {
		key := name + "*" + strconv.Itoa(i)
		section, escaped := p[key+"*"]
		if whole, ok := p[name+"*"]; ok && i == 0 {
			section = whole
			escaped = true
		}
		if escaped {
			if tagged := strings.SplitN(section, "'", 3); i == 0 && len(tagged) == 3 {
				charset = tagged[0]
				section = tagged[2]
			}
			joined = appendUnescaped(joined, []byte(section), '%')
			continue
		}
		section, ok := p[key]
		if !ok {
			break
		}
		joined = append(joined, section...)
	}
	return cmp.Or(string(joined), p[name]), charset
}

// text decodes a parameter meant for people. Mailers often put encoded words in it,
// although RFC 2047 forbids that. Bytes that declare no charset are read in fallback.
func (p params) text(name, fallback string) (string, Fault) {
	value, charset := p.get(name)
	return ReadField(value, cmp.Or(charset, fallback))
}

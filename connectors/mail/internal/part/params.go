package part

import (
	"strconv"
	"strings"
)

// parseParams reads a field such as Content-Type whose syntax may be broken:
// missing semicolons and quotes, spaces in bare values, repeated names.
// RFC 2231 names keep their stars.
func parseParams(field string) (value string, params map[string]string) {
	params = map[string]string{}
	for rest := field; ; {
		before, after, ok := strings.Cut(rest, "=")
		if !ok {
			return firstToken(field), params
		}
		before = strings.TrimSpace(before)
		name := strings.ToLower(before[strings.LastIndexAny(before, "; \t,:")+1:])
		value, rest = cutValue(strings.TrimSpace(after), strings.Contains(name, "name"))
		if _, repeated := params[name]; !repeated {
			params[name] = value
		}
	}
}

// cutValue returns the parameter value that starts s. A bare one ends at a
// semicolon or, unless it is spaced as file names are, at a space.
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
		s, rest = s[:i], s[i:]
	}
	return strings.TrimSpace(s), rest
}

// firstToken returns the lower-case word that starts a field.
func firstToken(field string) string {
	field = strings.TrimLeft(field, `"' `)
	end := strings.IndexFunc(field, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune(`;,"'(`, r)
	})
	if end >= 0 {
		field = field[:end]
	}
	return strings.ToLower(field)
}

// textParam decodes a parameter meant for people. It may be in the sections of
// RFC 2231 or, against the rules but as often, in encoded words.
func textParam(field, name, charset string) (string, Fault) {
	if !strings.Contains(field, "=") {
		return "", ""
	}
	_, params := parseParams(field)
	if whole, ok := params[name+"*"]; ok {
		params[name+"*0*"] = whole
	}
	var joined []byte
	for i := 0; ; i++ {
		key := name + "*" + strconv.Itoa(i)
		if section, ok := params[key+"*"]; ok {
			if tagged := strings.SplitN(section, "'", 3); i == 0 && len(tagged) == 3 {
				charset = tagged[0]
				section = tagged[2]
			}
			joined = appendUnescaped(joined, []byte(section), '%')
		} else if section, ok := params[key]; ok {
			joined = append(joined, section...)
		} else {
			break
		}
	}
	if len(joined) == 0 {
		return ReadField(params[name], charset)
	}
	return ReadField(string(joined), charset)
}

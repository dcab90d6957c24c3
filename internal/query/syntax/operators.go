package syntax

import (
	"regexp"
	"slices"
	"strings"
)

var known = strings.Fields(`from to cc bcc with subject filename in label source kind has is
	after before newer older newer_than older_than`)

// everyday are the known operators that may also end a clause, as in "the error is: no room".
var everyday = strings.Fields("to with in source kind has is")

// lacking has the operators of Gmail and notmuch that Skein lacks, each with what to do instead.
var lacking = map[string]string{
	"list":        "use to: with the list's address",
	"deliveredto": "use to:",
	"category":    "use label:, or is:bulk for newsletters",
	"size":        "it keeps no sizes of messages, so use has:attachment or filename:",
	"larger":      "it keeps no sizes of messages, so use has:attachment or filename:",
	"smaller":     "it keeps no sizes of messages, so use -has:attachment",
	"rfc822msgid": "get the message by its id instead",
	"tag":         "use label:",
	"folder":      "use label:",
	"attachment":  "use filename:",
	"date":        "use after: and before:",
	"since":       "use after:",
	"until":       "use before:",
}

var (
	// operatorName leaves out "std::map" and a link.
	operatorName = regexp.MustCompile(`^(\w+):(?:$|[^:/])`)
	// around is Gmail's operator for words that are near each other.
	around = regexp.MustCompile(`^AROUND \d`)
)

// operator takes an operator with its colon, and returns it in lower case. It returns "" if the text does not begin with one.
func (s *scanner) operator() (string, error) {
	if around.MatchString(s.rest) {
		return "", invalid("Skein has no operator AROUND; put the words in quotation marks, or leave it out")
	}
	match := operatorName.FindStringSubmatch(s.rest)
	if match == nil {
		return "", nil
	}
	typed := match[1]
	name := strings.ToLower(typed)
	rest := s.rest[len(typed)+1:]
	after := scanner{rest: rest, open: s.open}
	isLast := after.atEnd()
	hasValue := !isLast && after.rest == rest
	switch {
	case hasValue && lacking[name] != "":
		return "", invalid("Skein has no operator %s:; %s. To search for the text, put it in quotation marks", name, lacking[name])
	case !slices.Contains(known, name):
		return "", nil
	case hasValue:
		s.rest = rest
		return name, nil
	case typed != name, slices.Contains(everyday, name) && !isLast: // A pasted header has a capital.
		return "", nil
	}
	return "", errNoValue(name)
}

func errNoValue(operator string) error {
	return invalid("%s: has no value; put it right after the colon, and in quotation marks if it has spaces", operator)
}

func condition(operator, value string, quoted bool) (Node, error) {
	if !quoted {
		value = strings.TrimRight(value, sentenceEnd)
	}
	if strings.TrimSpace(value) == "" {
		return nil, errNoValue(operator)
	}
	if !quoted && strings.Contains(value, "*") {
		return nil, invalid("%s: takes no *; give a whole word, name, address or domain", operator)
	}
	return Condition{Operator: operator, Value: value}, nil
}

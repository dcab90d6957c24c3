package gate

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// cardLayout is how the digits of a card are grouped, if they are.
	cardLayout = regexp.MustCompile(`^(?:\d{14,19}|\d{4}(?:[ \x{A0}-]\d{4}){3}|\d{4}[ \x{A0}-]\d{6}[ \x{A0}-]\d{4,5})\b`)
	// issuers has the prefixes and lengths of Visa, Mastercard, American Express, Discover, UnionPay, JCB and Diners Club.
	issuers = regexp.MustCompile(`^(?:4\d{15}|(?:5[1-5]|2[2-7])\d{14}|3[47]\d{13}|(?:6011|64[4-9]\d|65\d\d)\d{12}|62\d{14,17}|35[2-8]\d{13}|3[068]\d{12})$`)
	// A number is no card if it is part of a fraction, a path, an id or a row of numbers.
	joinedBefore = regexp.MustCompile(`(?:\d[.,]|[/_+%-]|\b\d{4} )$`)
	joinedAfter  = regexp.MustCompile(`^(?:[.,-]\d|[/@]|\.\w| \d{4}\b)`)
)

// findCard finds a number that has an issuer's prefix and length, and passes the Luhn check.
func findCard(text string, at int) (start, end int) {
	const shortest, longest, context = 14, 24, 6
	if text[at] < '2' || text[at] > '6' || len(text)-at < shortest {
		return 0, 0
	}
	if strings.Trim(text[at:at+shortest], "0123456789 -\u00A0") != "" { // This spares most numbers the patterns.
		return 0, 0
	}
	number := cardLayout.FindString(text[at:min(at+longest, len(text))])
	digits := alphanumerics(number)
	if !issuers.MatchString(digits) || !passesLuhn(digits) {
		return 0, 0
	}
	end = at + len(number)
	if joinedBefore.MatchString(text[max(0, at-context):at]) || joinedAfter.MatchString(text[end:min(end+context, len(text))]) {
		return 0, 0
	}
	return at, end
}

func passesLuhn(digits string) bool {
	sum := 0
	for i := range len(digits) {
		d := int(digits[len(digits)-1-i]-'0') << (i % 2) // Every second digit from the right is doubled.
		sum += d/10 + d%10
	}
	return sum%10 == 0
}

func alphanumerics(s string) string {
	return strings.Map(func(r rune) rune {
		if r > 'z' || classOf[r] == 0 {
			return -1
		}
		return r
	}, s)
}

// ibanCountries lists the countries by the length of their IBANs.
var ibanCountries = map[int]string{
	15: "NO", 16: "BE", 18: "DK FI FO GL NL", 19: "MK SI", 20: "AT BA EE KZ LT LU XK", 21: "CH HR LI LV",
	22: "BG BH CR DE GB GE IE ME RS VA", 23: "AE GI IL IQ", 24: "AD CZ ES MD PK RO SA SE SK TN VG", 25: "PT", 26: "IS TR",
	27: "FR GR IT MC MR SM", 28: "AL AZ BY CY DO GT HU LB PL SV", 29: "BR EG PS QA UA",
	30: "JO KW MU", 31: "MT SC", 32: "LC", 33: "RU",
}

var ibanLengths = func() map[string]int {
	lengths := map[string]int{}
	for length, countries := range ibanCountries {
		for country := range strings.FieldsSeq(countries) {
			lengths[country] = length
		}
	}
	return lengths
}()

func ibanCues() (cues string) {
	for country := range ibanLengths {
		cues += country + "00 "
	}
	return cues
}

// findIBAN finds an account number of its country's length that passes the check of ISO 13616.
func findIBAN(text string, at int) (start, end int) {
	length := ibanLengths[text[at:at+2]]
	if length == 0 {
		return 0, 0
	}
	var iban []byte
	for end = at; len(iban) < length; end++ {
		if len(iban)%4 == 0 { // Groups of four may stand apart, even on two lines.
			end = len(text) - len(strings.TrimLeft(text[end:], " \n-\u00A0"))
		}
		if end == len(text) || classOf[text[end]] == 0 {
			return 0, 0
		}
		iban = append(iban, text[end])
	}
	goesOn := end < len(text) && classOf[text[end]] != 0
	if goesOn || mod97(slices.Concat(iban[4:], iban[:4])) != 1 {
		return 0, 0
	}
	return at, end
}

// mod97 returns a number modulo 97. It reads the letters as 10 to 35.
func mod97(number []byte) (rest int) {
	for _, c := range number {
		if c <= '9' {
			rest = (rest*10 + int(c-'0')) % 97
		} else {
			rest = (rest*100 + int(classOf[c]-'a') + 10) % 97
		}
	}
	return rest
}

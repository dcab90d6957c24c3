package syntax

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skein/skein/internal/base/usererr"
)

// describe shows a query as "required | identifiers | words".
func describe(q Query) string {
	list := func(nodes []Node) string { return strings.Trim(fmt.Sprint(nodes), "[]") }
	return strings.TrimSpace(list(q.Required) + " | " + list(q.Identifiers) + " | " + list(q.Words))
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		`"main office" roof`:            `"main office" |  | roof`,
		`“main office” „die Miete“`:     `"main office" "die Miete" |  |`,
		`invoice -paid -"in full"`:      `-paid -"in full" |  | invoice`,
		`invoice NOT paid`:              `-paid |  | invoice`,
		`due lease OR rent soon`:        `(lease OR rent) |  | due soon`,
		`(a b) OR -(c OR d)`:            `((a b) OR -(c OR d)) |  |`,
		`lease AND rent roof`:           `lease rent |  | roof`,
		`Kowal* "main off"* "a b*"`:     `Kowal* "main off"* "a b"* |  |`,
		`subject:(lease -draft) x`:      `subject:lease -subject:draft |  | x`,
		`from:(ada OR "Ben Okoro")`:     `(from:ada OR from:"Ben Okoro") |  |`,
		`(FROM:ada OR to:ada) -is:bulk`: `(from:ada OR to:ada) -is:bulk |  |`,
		`what is due from:ada?`:         `from:ada |  | what is due`,
		`error:"no room"`:               `"no room" |  | error:`,
		`invoice -2024 -INV-1`:          `-2024 -INV-1 |  | invoice`,

		// Identifiers.
		`status of INV-2026-0418?`:            `| INV-2026-0418? | status of`,
		`pay DE00 1234 5678 9012 3456 78 now`: `| DE00 1234 5678 9012 3456 78 | pay now`,
		`GB29 NWBK 6016 1331 9268 19`:         `| GB29 NWBK 6016 1331 9268 19 |`,
		`ring +44 113 496 0000`:               `| +44 113 496 0000 | ring`,
		`lease_v2.pdf from ada@example.com`:   `| lease_v2.pdf ada@example.com | from`,
		`call (415) 555-0177 OPS-12`:          `| (415) 555-0177 OPS-12 | call`,
		`the COVID-19 vaccine policy`:         `|  | the COVID-19 vaccine policy`,
		`from:ada NOT NDA`:                    `from:ada -NDA |  |`,
		`contract NOT NDA`:                    `-NDA |  | contract`,
		`budget IT NOT draft`:                 `-draft |  | budget IT`,
		`NOT NULL failed`:                     `|  | NOT NULL failed`,
		`4.0.3`:                               `| 4.0.3 |`,
		`4.0.3 from:ada`:                      `from:ada | 4.0.3 |`,
		`why does 4.0.3 fail on the X310`:     `|  | why does 4.0.3 fail on the X310`,
		`budget 2022 2023 2024`:               `|  | budget 2022 2023 2024`,
		`2024`:                                `|  | 2024`,

		// What only looks like syntax.
		`404 NOT FOUND`:                   `|  | 404 NOT FOUND`,
		`why does it NOT work`:            `|  | why does it NOT work`,
		`token "<" in A* search`:          `|  | token in A search`,
		`Re: lease`:                       `|  | Re: lease`,
		`Subject: lease`:                  `|  | Subject: lease`,
		`error: x`:                        `|  | error: x`,
		`the error is: no room`:           `|  | the error is: no room`,
		`std::map list::size`:             `|  | std::map list::size`,
		`https://example.com/to:a`:        `| https://example.com/to:a |`,
		`check --as-cran - twice`:         `|  | check --as-cran twice`,
		`a gain of -20 or -3.5dB`:         `|  | a gain of -20 or -3.5dB`,
		`a 12" pipe`:                      `|  | a 12" pipe`,
		`"unclosed (brackets`:             `|  | "unclosed brackets`,
		`why (in print(x)) :-) *really*`:  `|  | why in print(x) *really*`,
		`OR Portland OR`:                  `|  | OR Portland OR`,
		`ORDER ANDROID NOTICE`:            `|  | ORDER ANDROID NOTICE`,
		`"" () ???`:                       `|  |`,
		`Can you send the lease, please?`: `|  | Can you send the lease, please?`,
	} {
		q, err := Parse(text)
		if got := describe(q); err != nil || got != want {
			t.Errorf("%s\n got %s, %v\nwant %s", text, got, err, want)
		}
	}
}

func TestTheQuestionHasWhatIsAskedFor(t *testing.T) {
	q, err := Parse(`why "main office" -paid from:ada subject:roof Kowal* (a OR b) -(c -d)?`)
	if want := "why main office roof Kowal a b d ?"; err != nil || q.Question != want {
		t.Errorf("the question is %q, %v; want %q", q.Question, err, want)
	}
}

func TestMistakesNameTheFix(t *testing.T) {
	for text, want := range map[string]string{
		`from: ada`:                     "right after the colon",
		`lease to:`:                     "right after the colon",
		`label:""`:                      "right after the colon",
		`from:()`:                       "right after the colon",
		`from:"Ada Park`:                "closing quotation mark",
		`from:*@example.com`:            "takes no *",
		`larger:5M`:                     "has:attachment",
		`-category:promotions`:          "is:bulk",
		`tag:inbox`:                     "use label:",
		`lease AROUND 5 roof`:           "quotation marks",
		`k*`:                            "at least 2 letters",
		`subject:"?!"`:                  "no letter or digit",
		strings.Repeat("(", 22) + "a":   "use fewer",
		strings.Repeat("-(", 30):        "use fewer",
		strings.Repeat("a OR b ", 33):   "at most 64",
		strings.Repeat("a", MaxBytes+1): "at most 65536",
	} {
		if _, err := Parse(text); !usererr.Is(err, usererr.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s gives %v, want a mistake with %q", text, err, want)
		}
	}
}

func TestParseTextKnowsNoOperator(t *testing.T) {
	q, err := ParseText(`size:large -red`)
	if got := describe(q); err != nil || got != "-red |  | size:large" {
		t.Errorf("got %s, %v", got, err)
	}
}

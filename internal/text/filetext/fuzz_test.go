package filetext

import (
	"strings"
	"testing"
	"unicode/utf8"
)

// wellFormed calls a reader without the guard, so that a panic shows.
func wellFormed(t *testing.T, read reader, content []byte) {
	t.Helper()
	first := output{room: maxText}
	second := output{room: maxText}
	_ = read(t.Context(), fullBudget(), &first, content)
	_ = read(t.Context(), fullBudget(), &second, content)
	if text := first.text(); !utf8.ValidString(text) || strings.ContainsAny(text, "\r\x00") || text != second.text() {
		t.Errorf("got %q, and then %q", text, second.text())
	}
}

func FuzzCalendar(f *testing.F) {
	f.Add([]byte(invitation))
	f.Fuzz(func(t *testing.T, content []byte) { wellFormed(t, readCalendar, content) })
}

func FuzzProse(f *testing.F) {
	f.Add(trackedChanges)
	f.Add(`<presentation><sldIdLst><sldId id="1" r:id="slide"/></sldIdLst><tbl><tr><tc><p><t>a</t></p></tc></tr></tbl></presentation>`)
	f.Fuzz(func(t *testing.T, part string) {
		wellFormed(t, readOffice, officeFile(part, map[string]string{"slide": part}))
	})
}

func FuzzWorkbook(f *testing.F) {
	f.Add(`<row><c r="B1" t="s"><v>0</v></c><c s="0"><v>46082.5</v></c></row>`, "<si><t>a</t><rPh><t>b</t></rPh></si>", "[h]:mm;# ?/?")
	f.Fuzz(func(t *testing.T, sheet, shared, code string) {
		styles := `<numFmts><numFmt numFmtId="164" formatCode="` + code + `"/></numFmts><cellXfs><xf numFmtId="164"/></cellXfs>`
		wellFormed(t, readOffice, officeFile(oneSheet, map[string]string{"worksheet": sheet, "sharedStrings": shared, "styles": styles}))
	})
}

func FuzzOfficeArchive(f *testing.F) {
	f.Add(officeFile(trackedChanges, map[string]string{"footnotes": "<footnotes><p><t>Note</t></p></footnotes>"}))
	f.Fuzz(func(t *testing.T, file []byte) { wellFormed(t, readOffice, file) })
}

func FuzzPlainAndHTML(f *testing.F) {
	f.Add([]byte("\xff\xfea\x00\r\x00\n\x00"))
	f.Add([]byte("<meta charset=latin1><pre>caf\xe9\r\n\x1b"))
	f.Fuzz(func(t *testing.T, file []byte) {
		wellFormed(t, readPlain, file)
		wellFormed(t, readHTML, file)
	})
}

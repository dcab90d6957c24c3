package filetext

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
)

// officeFile packs a main part and those that it links to. Each of these has its
// kind for a name and an id.
func officeFile(main string, related map[string]string) []byte {
	const relationship = `<Relationship Id="%s" Type="http://example.com/%[1]s" Target="%s"/>`
	var (
		file  bytes.Buffer
		links strings.Builder
	)
	z := zip.NewWriter(&file)
	add := func(name, content string) {
		w, _ := z.CreateHeader(&zip.FileHeader{Name: name})
		_, _ = w.Write([]byte(content))
	}
	for kind, content := range related {
		add("parts/"+kind, content)
		fmt.Fprintf(&links, relationship, kind, kind)
	}
	add("_rels/.rels", fmt.Sprintf(relationship, "officeDocument", "/parts/main"))
	add("parts/main", main)
	add("parts/_rels/main.rels", links.String())
	_ = z.Close()
	return file.Bytes()
}

const (
	trackedChanges = `<document><p><pPr><tabs><tab/></tabs></pPr><del><r><delText>ten</delText><tab/></r></del><ins><r><t>five</t></r></ins>
		<moveFrom><r><t>moved</t></r></moveFrom><r><instrText>PAGE</instrText><noBreakHyphen/><t>year</t></r>
		<AlternateContent><Choice><txbxContent><p><t>Box</t></p></txbxContent></Choice><Fallback><p><t>Box</t></p></Fallback></AlternateContent></p></document>`
	oneSheet = `<workbook><sheets><sheet name="S" r:id="worksheet"/></sheets></workbook>`
)

func TestWord(t *testing.T) {
	footnote := map[string]string{"footnotes": "<footnotes><p><t>Note</t></p></footnotes>"}
	for name, c := range map[string]struct {
		main, want string
		note       error
	}{
		"tracked changes": {trackedChanges, "five-year\nBox\n\nNote", nil},
		"byte order mark": {"\uFEFF<document><t>a</t></document>", "a\n\nNote", nil},
		"cut short":       {"<document><t>a</t><t", "a\n\nNote", errDamaged},
		"deep":            {"<document><t>a</t>" + strings.Repeat("<p>", 2*maxDepth), "a\n\nNote", errComplex},
		"long tag":        {"<document><t>a</t><p b='" + strings.Repeat("b", maxToken+1<<16), "a\n\nNote", errComplex},
		"many attributes": {"<document><t>a</t><p" + strings.Repeat(" xmlns:a='b'", maxAttributes+1) + ">", "a\n\nNote", errComplex},
		"another format":  {"<drawing/>", "", errUnsupported},
	} {
		check(t, name, officeFile(c.main, footnote), c.want, c.note)
	}
}

func TestRepeatedStringIsCut(t *testing.T) {
	file := officeFile(oneSheet, map[string]string{
		"sharedStrings": "<sst><si><t>" + strings.Repeat("a", 1<<20) + "</t></si></sst>",
		"worksheet":     "<row>" + strings.Repeat(`<c t="s"><v>0</v></c>`, 1<<16) + "</row>",
	})
	if text, note := Text(t.Context(), "", "", file); len(text) > maxText || len(text) < maxText-len("\n\n") || !errors.Is(note, errCut) {
		t.Errorf("got %d bytes, %v", len(text), note)
	}
}

func TestPartsShareTheRoomToUnpack(t *testing.T) {
	a, err := openArchive(fullBudget(), officeFile("<a>"+strings.Repeat("<b/>", 1<<13)+"</a>", nil))
	if err != nil {
		t.Fatal(err)
	}
	a.room = 3 << 14
	for _, want := range []error{nil, errUnpacked} {
		if err := a.walk(t.Context(), "parts/main", visitor{}); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

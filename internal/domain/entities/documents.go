package entities

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/skein/skein/internal/base/model"
)

var (
	// documentTypes are the extensions by which a word in running text is a document's name.
	documentTypes = setOf(`.pdf .doc .docx .odt .rtf .wpd .xls .xlsx .xlsm .ods .csv .ppt .pptx .odp .vsd .vsdx .dwg .epub`)
	// machineryTypes are those of signatures, keys, cards, invitations and the parts of a mail.
	machineryTypes = setOf(`.p7s .p7m .asc .sig .pgp .gpg .vcf .ics .vcs .dat .emz .wmz .mso .url .lnk`)
	imageTypes     = setOf(`.png .jpg .jpeg .gif .bmp .svg .webp .ico .tif .tiff .heic`)
	// codeTypes have text that is full of numbers which are no references.
	codeTypes = setOf(`.log .c .h .cc .cpp .hpp .py .go .js .ts .java .v .sv .vhd .json .xml .yml .yaml .grc .diff .patch .sh .m`)

	// genericStem matches the names that programs and scanners give, which unrelated files share.
	genericStem = regexp.MustCompile(`^(?:(?:image|img|picture|pic|photo|graphic|pastedgraphic|pasted image|clip_image|att|` +
		`attachment|part|embed|noname|unnamed|untitled|unknown|document|doc|book|file|scan|screenshot|capture|download|` +
		`presentation|message|draft|read|write|output|test|temp|tmp|` +
		`invoice|receipt|statement|report)[ _-]?\d{0,3}|att\d+|\d{0,3}|outlook-.*)$`)
	decorationName = regexp.MustCompile(`(?i)logo|banner|icon|signature|spacer|facebook|twitter|linkedin|instagram|youtube`)
	copyMark       = regexp.MustCompile(` ?\(\d{1,2}\)$`)
)

// minPicture is the size below which an image is taken for a part of a signature.
const minPicture = 20 << 10

func isDocumentType(extension string) bool { return documentTypes[strings.ToLower(extension)] }

func isCode(name string) bool { return codeTypes[strings.ToLower(extensionOf(name))] }

// extensionOf returns a name's extension with its dot, or "".
func extensionOf(name string) string {
	dot := strings.LastIndexByte(name, '.')
	if dot <= 0 {
		return ""
	}
	rest := name[dot+1:]
	isOther := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if len(rest) > 5 || !strings.ContainsFunc(rest, unicode.IsLetter) || strings.ContainsFunc(rest, isOther) {
		return ""
	}
	return name[dot:]
}

// isDecoration reports whether an attachment is a small image or a logo.
func isDecoration(a model.Attachment) bool {
	isImage := imageTypes[strings.ToLower(extensionOf(a.Name))] || strings.HasPrefix(a.Type, "image/")
	return isImage && (a.Size > 0 && a.Size < minPicture || decorationName.MatchString(a.Name))
}

// documentName returns a file's name in lower case, without its folder or a copy's "(1)".
// It returns "" for a name that tells nothing.
func documentName(name string) string {
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	name = strings.Join(strings.Fields(strings.ToLower(norm.NFC.String(name))), " ")
	extension := extensionOf(name)
	stem := strings.TrimSpace(copyMark.ReplaceAllString(strings.TrimSuffix(name, extension), ""))
	if extension == "" || machineryTypes[extension] || genericStem.MatchString(stem) || strings.Contains(name, mask) {
		return ""
	}
	return stem + extension
}

func attachedDocument(file string) []hit {
	name := documentName(file)
	if name == "" {
		return nil
	}
	return []hit{{model.DocumentEntity, name, model.Span{End: len(file)}}}
}

// namedDocuments finds the names of documents in running text.
func namedDocuments(text string) (hits []hit) {
	for at := 0; ; {
		i := strings.IndexByte(text[at:], '.')
		if i < 0 {
			return hits
		}
		dot := at + i
		at = dot + 1
		for at < len(text) && isASCIIWord(text[at]) {
			at++
		}
		goesOn := at+1 < len(text) && (text[at] == '(' || strings.IndexByte("._", text[at]) >= 0 && isASCIIWord(text[at+1]))
		if at-dot > len(".docx") || goesOn || !isDocumentType(text[dot:at]) {
			continue
		}
		start := nameStart(text, dot, at)
		if name := documentName(text[start:at]); name != "" {
			hits = append(hits, hit{model.DocumentEntity, name, model.Span{Start: start, End: at}})
		}
	}
}

// nameMarks are those that may stand around a name with spaces. Some mail programs list a file as " - name.doc".
var nameMarks = [][2]string{
	{`"`, `"`}, {"“", "”"}, {"<<", ">>"}, {"`", "`"}, {"attached file: ", ")"}, {" - ", "\n"}, {"\n- ", "\n"},
}

// nameStart returns where the name begins whose extension is text[dot:end]. If that is in doubt, it returns dot.
func nameStart(text string, dot, end int) int {
	const longest = 100
	before := text[max(dot-longest, 0):dot]
	after := strings.TrimLeft(text[end:min(end+4, len(text))], " ") + "\n"
	for _, marks := range nameMarks {
		i := strings.LastIndex(before, marks[0])
		if i < 0 || !strings.HasPrefix(after, marks[1]) {
			continue
		}
		stem := before[i+len(marks[0]):]
		if !strings.ContainsAny(stem, "\n:*") && !strings.Contains(stem, ". ") {
			return dot - len(stem)
		}
	}
	rest := strings.TrimRightFunc(before, func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_.&+", r)
	})
	// In "see Sales Plan.doc", the name may have begun a word earlier.
	earlier, hasSpace := strings.CutSuffix(rest, " ")
	word := earlier[strings.LastIndexAny(earlier, " \n")+1:]
	first, _ := utf8.DecodeRuneInString(word)
	mayBeLonger := hasSpace && (unicode.IsUpper(first) || unicode.IsDigit(first)) && isASCIIWord(word[len(word)-1])
	if mayBeLonger && !leadIns[strings.ToLower(word)] || len(rest) < utf8.UTFMax && dot > longest || strings.HasSuffix(rest, "*") {
		return dot
	}
	return dot - (len(before) - len(rest))
}

// leadIns may start a sentence before a file's name.
var leadIns = setOf(`the see in is attached attaching open read check send sent use updated and from`)

func isASCIIWord(b byte) bool { return isDigit(b) || 'a' <= b|0x20 && b|0x20 <= 'z' }

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

package filetext

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// A format is a family of files that one reader serves.
type format struct {
	read       reader
	extensions []string
	mediaTypes []string
}

const officeType = "application/vnd.openxmlformats-officedocument."

var formats = []format{
	{readPDF, []string{".pdf"}, []string{"application/pdf", "application/x-pdf"}},
	{
		readOffice,
		[]string{".docx", ".docm", ".dotx", ".xlsx", ".xlsm", ".xltx", ".pptx", ".pptm", ".ppsx"},
		[]string{officeType + "wordprocessingml.document", officeType + "spreadsheetml.sheet", officeType + "presentationml.presentation"},
	},
	{readCalendar, []string{".ics", ".ical"}, []string{"text/calendar", "application/ics"}},
	{readHTML, []string{".html", ".htm", ".xhtml"}, []string{"text/html", "application/xhtml+xml"}},
	{
		readPlain,
		[]string{".txt", ".text", ".md", ".markdown", ".csv", ".tsv"},
		[]string{"text/plain", "text/markdown", "text/x-markdown", "text/csv", "application/csv", "text/tab-separated-values"},
	},
}

// declared returns the reader that a file's name or else its media type calls for.
// The name goes first because mailers guess the type from it, and often badly.
func declared(name, mediaType string) reader {
	extension := strings.ToLower(path.Ext(strings.TrimSpace(name)))
	for _, f := range formats {
		if slices.Contains(f.extensions, extension) {
			return f.read
		}
	}
	mediaType, _, _ = strings.Cut(mediaType, ";")
	mediaType = strings.ToLower(strings.TrimSpace(mediaType))
	for _, f := range formats {
		if slices.Contains(f.mediaTypes, mediaType) {
			return f.read
		}
	}
	return nil
}

// readerFor believes a file's signature, where it has one, over its name and type.
func readerFor(name, mediaType string, content []byte) reader {
	if read := binaryReader(content); read != nil {
		return read
	}
	if bytes.HasPrefix(content, []byte("BEGIN:VCALENDAR")) {
		return readCalendar
	}
	return declared(name, mediaType)
}

// IsBinary reports whether content is in a format that has no charset, whatever its
// sender declares.
func IsBinary(content []byte) bool { return binaryReader(content) != nil }

func binaryReader(content []byte) reader {
	switch {
	case bytes.HasPrefix(bytes.TrimLeft(content, "\uFEFF \r\n"), []byte(pdfSignature)):
		return readPDF
	case bytes.HasPrefix(content, []byte("PK\x03\x04")):
		return readOffice
	case bytes.HasPrefix(content, []byte("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1")):
		return refuseCompound
	}
	return nil
}

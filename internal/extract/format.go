package extract

import (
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

var formats = []format{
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

func readerFor(name, mediaType string, _ []byte) reader { return declared(name, mediaType) }

package mail

import (
	"strconv"
	"strings"

	"github.com/skein/skein/connectors"
)

const nextPart = "-------------- next part --------------\n"

// cutScrubbed takes out the notes that a Mailman archive leaves in place of
// attachments, and returns up to limit of the files that they describe.
func cutScrubbed(text string, limit int) (string, []connectors.Attachment) {
	if !strings.Contains(text, nextPart) {
		return text, nil
	}
	var (
		kept  []string
		files []connectors.Attachment
	)
	for section := range strings.SplitSeq("\n"+text, "\n"+nextPart) {
		first, _, _ := strings.Cut(section, "\n")
		if !strings.HasSuffix(first, " scrubbed...") {
			kept = append(kept, trimBlankLines(section))
			continue
		}
		note, rest, _ := strings.Cut(section, "\n\n")
		kept = append(kept, trimBlankLines(rest))
		if file := scrubbedFile(note); file.Name != "" && len(files) < limit {
			files = append(files, file)
		}
	}
	return paragraphs(kept), files
}

// scrubbedFile reads a note. One for an HTML version or a signature has no name.
func scrubbedFile(note string) connectors.Attachment {
	file := connectors.Attachment{Type: "text/plain"}
	for line := range strings.Lines(note) {
		switch key, value, _ := strings.Cut(clip(strings.TrimSpace(line), maxLine), ": "); key {
		case "Name":
			file.Name = value
		case "Type":
			file.Type = strings.ToLower(value)
		case "Size":
			size, _ := strconv.ParseUint(strings.TrimSuffix(value, " bytes"), 10, 40)
			file.Size = int64(size)
		}
	}
	if file.Name == "not available" || isEnvelope(file.Type) {
		return connectors.Attachment{}
	}
	return file
}

package service

import (
	"cmp"
	"path"
	"regexp"
	"strings"
	"unicode"
)

const (
	// maxFileName leaves room for a number within the 255 bytes that file systems allow.
	maxFileName  = 200
	maxExtension = 16
)

// deviceName matches the names that Windows reserves, with any extension.
var deviceName = regexp.MustCompile(`(?i)^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)`)

// safeFileName makes a sender's name for a file into one that names no other folder, no device, no
// hidden file and no option, and shows its true extension. If nothing is left, it returns fallback.
func safeFileName(name, fallback string) string {
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	name = strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control), strings.ContainsRune(`<>:"|?*`, r):
			return '_'
		}
		return r
	}, name)
	name = strings.TrimLeft(name, " .-~")
	if len(name) > maxFileName {
		extension := path.Ext(name)
		if len(extension) > maxExtension {
			extension = ""
		}
		name = strings.ToValidUTF8(name[:maxFileName-len(extension)], "") + extension
	}
	name = strings.TrimRight(name, " .")
	if deviceName.MatchString(name) {
		name = "_" + name
	}
	return cmp.Or(name, fallback)
}

// extensions are those of the types that often come without a name.
var extensions = map[string]string{
	"image/png": ".png", "image/jpeg": ".jpg", "image/gif": ".gif", "image/webp": ".webp", "application/pdf": ".pdf",
	"text/calendar": ".ics", "text/plain": ".txt", "text/csv": ".csv", "text/vcard": ".vcf", "message/rfc822": ".eml",
}

func extensionOf(mediaType string) string { return extensions[mediaType] }

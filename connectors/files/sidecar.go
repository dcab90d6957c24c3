package files

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// What mail programs, file managers and other tools keep beside mail.
var (
	sidecarFiles = []string{
		".DS_Store", "._*", ".localized", "Thumbs.db", "desktop.ini", ".directory", ".git*", ".keep",
		"~$*", ".~lock.*", // an office program has the document open
		"dovecot*", ".dovecot*", "courier*", "maildirfolder", "maildirsize", "subscriptions", ".subscriptions",
		".uidvalidity", ".mbsyncstate*", ".isyncuidmap.db", ".mh_sequences",
		"*.msf", "msgFilterRules.dat", "popstate.dat", "filterlog.html", "junklog.html", // Thunderbird
		"table_of_contents", "Info.plist", "*.emlxpart", // Apple Mail
		"archive_browser.html", // Google Takeout
	}
	sidecarFolders = []string{
		".git", ".hg", ".svn", "__MACOSX", ".notmuch", ".imap", "courierimap*", "*.mozmsgs",
	}
	// What browsers, editors and copying tools call a file until it is whole, and
	// the lock of an mbox. The last pattern is rsync's.
	temporaryFiles = []string{"*.tmp", "*.part", "*.partial", "*.filepart", "*.crdownload", "*.swp", "*.lock", ".*.??????"}
)

// isSidecar reports whether a file has a sidecar's name. Such a file is still read
// if its content is mail, as that of dovecot.mbox may be.
func isSidecar(place string) bool {
	return matchesAny(sidecarFiles, filepath.Base(place))
}

// isSidecarFolder reports whether a folder is passed over with all it holds.
func isSidecarFolder(dir string) bool {
	name := filepath.Base(dir)
	inAppleMailbox := strings.Contains(filepath.ToSlash(dir), ".mbox/")
	return matchesAny(sidecarFolders, name) || name == "Attachments" && inAppleMailbox
}

// isTemporary reports whether a file in a watched folder is about to get another name.
func isTemporary(entry fs.DirEntry) bool {
	return entry.Type().IsRegular() && matchesAny(temporaryFiles, entry.Name())
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := path.Match(pattern, name) // the patterns are well formed
		return ok
	})
}

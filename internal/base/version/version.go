// Package version says which build of Skein this is.
package version

import (
	"cmp"
	"regexp"
	"runtime"
	"runtime/debug"
)

const storeFormat = 3

// stamped is set with the linker's -X by a build that has no Git history, such as the image's.
var stamped string

// A Build describes a binary.
type Build struct {
	// Version is the tag, Go's pseudo-version for a commit without one, or "(devel)".
	Version string `json:"version"`
	// Commit is empty where Go does not record it, as for a tag from `go install`.
	Commit string `json:"commit,omitempty"`
	// StoreFormat is the format that this build writes, and the latest that it can read.
	StoreFormat int    `json:"store_format"`
	Go          string `json:"go"`
	Platform    string `json:"platform"`
}

// Current returns the running binary's build.
func Current() Build {
	info, _ := debug.ReadBuildInfo()
	return from(cmp.Or(info, &debug.BuildInfo{}))
}

var pseudoVersion = regexp.MustCompile(`\d{14}-([0-9a-f]{12})`)

func from(info *debug.BuildInfo) Build {
	b := Build{
		Version: cmp.Or(stamped, info.Main.Version, "(devel)"), StoreFormat: storeFormat,
		Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
	}
	if match := pseudoVersion.FindStringSubmatch(b.Version); match != nil {
		b.Commit = match[1]
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			b.Commit = setting.Value
		}
	}
	return b
}

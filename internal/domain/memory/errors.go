package memory

import (
	"strings"

	"github.com/skein/skein/internal/base/usererr"
)

// The same answer serves what is absent and what is hidden.
var errNoSuchMemory = usererr.New(usererr.NotFound, "no such memory; use an id from a recall")

func errUnknownType(name string) error {
	return usererr.Errorf(usererr.Invalid, "unknown type %q; use one of %s", name, strings.Join(Types, ", "))
}

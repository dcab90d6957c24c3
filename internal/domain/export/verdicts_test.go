package export_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skein/skein/internal/testkit/governtest"
)

func TestAnImportBringsAVerdictUnlessTheCollectionHasItsOwn(t *testing.T) {
	const line = `{"type":"verdict","key":"k","value":{"status":%q,"by":"local","time":"2026-01-05T09:00:00Z"},"restore":{"format":2}}`
	c := governtest.NewCollection(t, openSQLite(t))
	for _, status := range []string{"closed", "open"} {
		importInto(t, c, fileOf(t, fmt.Sprintf(line, status)))
		same(t, "the export", strings.TrimSpace(exportOf(t, c)), fmt.Sprintf(line, "closed"))
	}
}

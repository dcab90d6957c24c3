package api

import (
	"bytes"
	"encoding/json"
	"net/http"
	"testing"

	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/testkit/golden"
)

// Schemas take their names from Go's types, so renaming one would change users' generated clients.
func TestTheReferenceIsCurrent(t *testing.T) {
	eachDoor(t, func(d *door) {
		check := func(name string, document []byte) {
			var indented bytes.Buffer
			d.must(json.Indent(&indented, bytes.TrimSpace(document), "", "  "))
			golden.Check(d.T, "../../../docs/reference/"+name, indented.String()+"\n")
		}
		check("openapi.json", d.call("", http.MethodGet, documentPath, nil).Body.Bytes())

		_, secret := d.key(keys.Terms{}, keys.Admin, d.NewCollection(d))
		check("mcp-tools.json", decode[struct{ Result json.RawMessage }](d, d.rpc(secret, "tools/list", fields{})).Result)
	})
}

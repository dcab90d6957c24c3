package memory

import (
	"maps"
	"strings"
	"testing"
)

func TestNamesThatAreRedactedAlikeKeepTheirValues(t *testing.T) {
	var v version
	v.Metadata = map[string]string{"ada": "owner", "ada@example.com": "billing", "plan": "pro"}
	new(record).rewrite(&v, strings.NewReplacer("ada@example.com", "[forgotten]", "ada", "[forgotten]").Replace)
	want := map[string]string{"[forgotten]": "owner", "[forgotten] 2": "billing", "plan": "pro"}
	if !maps.Equal(v.Metadata, want) {
		t.Errorf("metadata = %v, want %v", v.Metadata, want)
	}
}

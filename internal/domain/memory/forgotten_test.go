package memory

import (
	"fmt"
	"slices"
	"testing"

	"github.com/skein/skein/internal/base/model"
)

func TestAFingerprintMatchesItsPassageButGivesNoNextWord(t *testing.T) {
	message := model.NamespaceOf("mail").Message(model.Email, "a")
	forgotten := fingerprintOf(message, "Carol Diaz is on sick leave until June")
	if !forgotten.resembles(fingerprintOf(message, "Someone is on sick leave until June")) {
		t.Error("the redacted passage does not match")
	}
	var fitting, matching int
	for i := range 10_000 {
		if slices.Contains(forgotten, fingerprintOf(message, fmt.Sprint("sick word", i))[0]) {
			fitting++
		}
		if forgotten.resembles(fingerprintOf(message, fmt.Sprintf("one%d two%d three%d four%d", i, i, i, i))) {
			matching++
		}
	}
	if fitting < 40 || matching > 10 {
		t.Errorf("of 10,000 tries, %d wrong words fit and %d other passages match", fitting, matching)
	}
}

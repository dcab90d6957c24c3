package filetext

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/klippa-app/go-pdfium"
)

// endlessPDF has a page that draws a form ten times, which draws another ten times,
// and so on.
func endlessPDF() []byte {
	const levels = 20
	draw := strings.Repeat("/F Do ", 10)
	stream := func(dictionary string) string {
		return fmt.Sprintf("<<%s/Length %d>>stream\n%s\nendstream", dictionary, len(draw), draw)
	}
	resources := func(form int) string { return fmt.Sprintf("/Resources<</XObject<</F %d 0 R>>>>", form) }
	objects := []string{
		"<</Type/Catalog/Pages 2 0 R>>",
		"<</Type/Pages/Kids[3 0 R]/Count 1>>",
		"<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]/Contents 4 0 R" + resources(5) + ">>",
		stream(""),
	}
	for range levels {
		objects = append(objects, stream("/Subtype/Form/BBox[0 0 9 9]"+resources(len(objects)+2)))
	}
	file := []byte("%PDF-1.4\n")
	for i, object := range objects {
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return append(file, "trailer<</Root 1 0 R>>"...)
}

func TestEndlessPDFIsStoppedAndFreesItsPlace(t *testing.T) {
	if err := inSandbox(t.Context(), &sandboxMemory{limit: usualPDFMemory}, func(pdfium.Pdfium) error { return nil }); err != nil {
		t.Fatal(err)
	}
	for range maxParallel + 2 {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		_, err := Text(ctx, "", "", endlessPDF())
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("got %v", err)
		}
	}
	check(t, "scan.pdf", sample(t, "scan.pdf"), "", errScan)
}

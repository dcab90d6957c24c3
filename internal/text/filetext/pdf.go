package filetext

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/responses"

	"github.com/skein/skein/internal/text/filetype"
)

const maxPages = 1000

var (
	errScan      = errors.New("no text; it may be a scan")
	errManyPages = fmt.Errorf("cut at %d pages", maxPages)
	errBadPage   = fmt.Errorf("a page is damaged, or needs over %d MiB of memory", maxPDFMemory>>20)
)

func mayBePDF(content []byte) bool { return bytes.Contains(content, []byte(filetype.PDFSignature)) }

func readPDF(ctx context.Context, b *budget, out *output, content []byte) error {
	if !mayBePDF(content) {
		return errDamaged // without the cost of starting PDFium
	}
	memory := &sandboxMemory{limit: b.pdfMemory}
	note := inSandbox(ctx, memory, func(pdf pdfium.Pdfium) error { return readPages(pdf, out, content) })

	// PDFium unpacks in its own memory, so that is the measure of how far a PDF expands.
	b.unpacked -= max(0, memory.wanted-usualPDFMemory)
	if memory.wanted > memory.limit && memory.limit < maxPDFMemory {
		b.spent = errMessageUnpacked
	}
	return note
}

func readPages(pdf pdfium.Pdfium, out *output, content []byte) error {
	opened, err := pdf.OpenDocument(&requests.OpenDocument{File: &content})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return errEncrypted
	} else if err != nil {
		return errDamaged
	}
	pages, err := pdf.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return errDamaged
	}
	var note error
	for i := 0; i < min(pages.PageCount, maxPages) && !out.full; i++ {
		text, err := pageText(pdf, requests.FPDF_LoadPage{Document: opened.Document, Index: i})
		if errors.Is(err, pdferrors.ErrPage) {
			note = errBadPage
		} else if err != nil {
			return errBadPage // PDFium has crashed, or was stopped
		}
		out.separate("\n\n")
		out.write(text)
	}
	switch {
	case pages.PageCount > maxPages:
		return errManyPages
	case note == nil && out.text() == "":
		return errScan
	}
	return note
}

// pageText takes a page's text in one call. The library's GetPageText makes one for
// each character.
func pageText(pdf pdfium.Pdfium, which requests.FPDF_LoadPage) (string, error) {
	page, err := loadFlat(pdf, which)
	if err != nil {
		return "", err
	}
	layer, err := pdf.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: requests.Page{ByReference: &page.Page}})
	if err != nil {
		return "", err
	}
	chars, err := pdf.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: layer.TextPage})
	if err != nil || chars.Count <= 0 {
		return "", err
	}
	got, err := pdf.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: layer.TextPage, Count: min(chars.Count, maxText+1)})
	if err != nil {
		return "", err
	}
	_, err = pdf.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: layer.TextPage})
	return got.Text, err
}

// loadFlat loads a page and flattens it, which turns filled-in form fields into text.
// Loading a page closes the one before.
func loadFlat(pdf pdfium.Pdfium, which requests.FPDF_LoadPage) (*responses.FPDF_LoadPage, error) {
	page, err := pdf.FPDF_LoadPage(&which)
	if err != nil {
		return nil, err
	}
	flat, err := pdf.FPDFPage_Flatten(&requests.FPDFPage_Flatten{Page: requests.Page{ByReference: &page.Page}})
	if err != nil || flat.Result != responses.FPDFPage_FlattenResultSuccess {
		return page, err
	}
	if _, err := pdf.FPDF_ClosePage(&requests.FPDF_ClosePage{Page: page.Page}); err != nil {
		return nil, err
	}
	return pdf.FPDF_LoadPage(&which)
}

package web

import (
	"io"
	"mime"
	"strconv"

	"github.com/skein/skein/internal/service"
)

// DownloadType is the media type of every download, whatever its sender claims.
const DownloadType = "application/octet-stream"

// SendFile answers with a file that a stranger wrote, and closes it. Each of its headers alone
// keeps a browser from running the file in Skein's origin.
func SendFile(setHeader func(name, value string), body io.Writer, file *service.File) {
	defer file.Close()
	setHeader("Content-Type", DownloadType)
	setHeader("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.Name}))
	setHeader("Content-Length", strconv.Itoa(len(file.Content)))
	setHeader("Content-Security-Policy", "sandbox; default-src 'none'; frame-ancestors 'none'")
	setHeader("Cross-Origin-Resource-Policy", "same-origin")
	setHeader("X-Content-Type-Options", "nosniff")
	_, _ = body.Write(file.Content) // It fails only if the client has gone.
}

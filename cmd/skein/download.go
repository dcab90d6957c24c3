package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/service"
)

func (a *app) rawCommand() *cobra.Command {
	var to destination
	cmd := &cobra.Command{
		Use:   "raw ID",
		Short: "Fetch a mail as it was sent, or a document's file",
		Long: `Raw fetches a message from where it was seen, and writes it to standard output
or to --output. On a terminal it prints text only, without control characters.`,
		Example: `  skein raw m2@example.com | less
  skein raw m2@example.com --output offer.eml`,
		Args:              needs(1, 1, "one id"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withCollection(func(ctx context.Context, args []string) error {
			return a.download(ctx, to, service.Download{ID: args[0]})
		}),
	}
	to.addFlags(cmd)
	return cmd
}

func (a *app) attachmentCommand() *cobra.Command {
	var to destination
	cmd := &cobra.Command{
		Use:   "attachment ID [NUMBER|NAME]",
		Short: "Fetch a message's attachments",
		Long: `Attachment fetches a file from where its message was seen, and writes it to
standard output or to --output. Name it, or count from 1 as "skein show" lists
them. If you do neither, a folder in --output gets them all.`,
		Example: `  skein attachment m2@example.com --output .
  skein attachment m2@example.com lease.pdf > lease.pdf
  skein attachment m2@example.com 2 --output photo.jpg`,
		Args:              needs(1, 2, "an id, and perhaps an attachment's number or name"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withCollection(func(ctx context.Context, args []string) error {
			if len(args) == 2 && args[1] != "" {
				return a.download(ctx, to, service.Download{ID: args[0], Attachment: args[1]})
			}
			all, err := a.allAttachments(ctx, args[0], to)
			if err != nil {
				return err
			}
			return a.download(ctx, to, all...)
		}),
	}
	to.addFlags(cmd)
	return cmd
}

// allAttachments names each attachment of a message. If it has none, the download of the first says so.
func (a *app) allAttachments(ctx context.Context, id string, to destination) ([]service.Download, error) {
	m, err := a.operator.Message(ctx, service.Request{}, id)
	if err != nil {
		return nil, err
	}
	if len(m.Attachments) > 1 && !to.isFolder() {
		var listed []string
		for i, file := range m.Attachments {
			listed = append(listed, fmt.Sprintf("%d %q", i+1, cmp.Or(file.Name, file.Type)))
		}
		return nil, usageError{fmt.Errorf("the message has the attachments %s; choose one, or give a folder as --output",
			strings.Join(listed, ", "))}
	}
	var all []service.Download
	for i := range max(len(m.Attachments), 1) {
		all = append(all, service.Download{ID: m.ID.String(), Attachment: strconv.Itoa(i + 1)})
	}
	return all, nil
}

// A destination is where downloads go.
type destination struct {
	path  string
	force bool
}

func (d *destination) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&d.path, "output", "o", "", "write to this `path`; in a folder, a file gets its own name")
	cmd.Flags().BoolVar(&d.force, "force", false, "replace the file that --output names")
}

func (d *destination) isStdout() bool { return d.path == "" || d.path == "-" }

func (d *destination) isFolder() bool {
	if d.isStdout() {
		return false
	}
	info, err := os.Stat(d.path)
	return err == nil && info.IsDir() || os.IsPathSeparator(d.path[len(d.path)-1])
}

type savedFiles struct {
	Files []savedFile `json:"files"`
}

type savedFile struct {
	Path string `json:"path"`
	Size int    `json:"size"`
}

// download goes on after a file that cannot be had, and fails at the end.
func (a *app) download(ctx context.Context, to destination, asked ...service.Download) error {
	if to.isStdout() {
		return a.downloadToStdout(ctx, asked[0])
	}
	var saved savedFiles
	for _, one := range asked {
		file, err := a.downloadToFile(ctx, to, one)
		if err != nil && (len(asked) == 1 || ctx.Err() != nil) {
			return err
		}
		if err != nil {
			notef("skein: attachment %s: %v", one.Attachment, err)
			continue
		}
		saved.Files = append(saved.Files, file)
	}
	if len(saved.Files) == 0 {
		return errors.New("no attachment was saved")
	}
	err := a.print(saved, func(p *printer) {
		for _, file := range saved.Files {
			p.linef("%s  %s", file.Path, faint(count(file.Size, "byte")))
		}
	})
	if err == nil && len(saved.Files) < len(asked) {
		return fmt.Errorf("only %d of %d attachments were saved", len(saved.Files), len(asked))
	}
	return err
}

func (a *app) downloadToStdout(ctx context.Context, asked service.Download) error {
	if a.json {
		return usageError{errors.New("a file is not JSON; leave out --json, or add --output to get the saved paths as JSON")}
	}
	file, err := a.operator.Download(ctx, service.Request{}, asked)
	if err != nil {
		return err
	}
	defer file.Close()
	if !isTerminal(os.Stdout) {
		_, err := os.Stdout.Write(file.Content)
		return err
	}
	if !file.IsText() && file.Type != "message/rfc822" {
		return fmt.Errorf("%q is not text, so it is not printed; save it with --output ., or redirect the output", file.Name)
	}
	return a.print(nil, func(p *printer) { p.block("", string(file.Content)) })
}

func (a *app) downloadToFile(ctx context.Context, to destination, asked service.Download) (savedFile, error) {
	file, err := a.operator.Download(ctx, service.Request{}, asked)
	if err != nil {
		return savedFile{}, err
	}
	defer file.Close()
	out, err := to.create(file.Name)
	if err != nil {
		return savedFile{}, err
	}
	_, err = out.Write(file.Content)
	err = cmp.Or(err, out.Close())
	if err != nil {
		return savedFile{}, fmt.Errorf("%w; the file is incomplete", err)
	}
	return savedFile{Path: out.Name(), Size: len(file.Content)}, nil
}

// create opens the file to write. A name that the sender chose never replaces a file, even
// with --force: it gets a number, as in a browser.
func (d *destination) create(name string) (*os.File, error) {
	const onlyNew = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	if !d.isFolder() && d.force {
		return os.OpenFile(d.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	}
	if !d.isFolder() {
		out, err := os.OpenFile(d.path, onlyNew, 0o600)
		if errors.Is(err, fs.ErrExist) {
			return nil, fmt.Errorf("%s exists; choose another --output, or replace it with --force", d.path)
		}
		return out, err
	}
	if err := os.MkdirAll(d.path, 0o700); err != nil {
		return nil, err
	}
	extension := filepath.Ext(name)
	stem := strings.TrimSuffix(name, extension)
	for n := 2; ; n++ {
		out, err := os.OpenFile(filepath.Join(d.path, name), onlyNew, 0o600)
		if !errors.Is(err, fs.ErrExist) {
			return out, err
		}
		name = fmt.Sprintf("%s (%d)%s", stem, n, extension)
	}
}

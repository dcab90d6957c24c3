package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/service"
)

// Replies deeper than this are indented no further, or a long exchange would run
// off the screen.
const maxIndent = 12

func (a *app) showCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show ID",
		Short: "Print one message",
		Long:  "Show prints a whole message, named by its id or its Message-ID.",
		Example: `  skein show 0b4f5c1e-7d0a-5c55-9a0e-3f1f6f0c2b7d
  skein show '<m2@example.com>' --json`,
		Args:              needs(1, 1, "one id"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withCollection(func(ctx context.Context, args []string) error {
			m, err := a.operator.Message(ctx, service.Request{}, args[0])
			if err != nil {
				return err
			}
			return a.print(m, func(p *printer) { p.message(m) })
		}),
	}
}

func (a *app) threadCommand() *cobra.Command {
	var sort string
	r := everything
	cmd := &cobra.Command{
		Use:   "thread ID",
		Short: "Print a thread as a reply tree, or from its end",
		Long: `Thread prints a conversation without its quotes and signatures. Name it by its id,
or by the id or Message-ID of any of its messages.`,
		Example: `  skein thread m2@example.com
  skein thread m2@example.com --sort newest --limit 3`,
		Args:              needs(1, 1, "one id"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withCollection(func(ctx context.Context, args []string) error {
			read := a.operator.Thread
			printThread := (*printer).thread
			switch {
			case sort == "newest":
				read = a.operator.ThreadFromEnd
				printThread = (*printer).threadFromEnd
			case sort != "tree":
				return usererr.Errorf(usererr.Invalid, "unknown sort %q; use tree or newest", sort)
			case r != everything:
				return usererr.New(usererr.Invalid, "a tree is printed whole; add --sort newest to use --limit or --cursor")
			}
			t, err := read(ctx, r, args[0])
			if held, ok := errors.AsType[*service.HeldError](err); ok {
				return fmt.Errorf("%q is held, and so in no thread; `skein show %s` prints it", args[0], held.ID)
			}
			if err != nil {
				return err
			}
			for _, id := range t.HeldParents {
				notef("This thread answers a held message; `skein show %s` prints it.", id)
			}
			defer a.noteNextPage(t.NextCursor)
			return a.print(t, func(p *printer) { printThread(p, t) })
		}),
	}
	choiceFlag(cmd, &sort, "sort", "the order", "tree", "newest")
	cmd.Flags().Func("limit", "with --sort newest, the most `messages` to show", func(value string) (err error) {
		r.Limit, err = strconv.Atoi(value)
		return err
	})
	cmd.Flags().StringVar(&r.Cursor, "cursor", "", "go on from the page that gave this `cursor`")
	return cmd
}

func (p *printer) message(m *service.Message) {
	field := func(name string, values ...string) {
		if value := strings.Join(values, ", "); value != "" {
			p.linef("%s %s", faint(fmt.Sprintf("%-12s", name+":")), value)
		}
	}
	field("From", formatAddress(m.From))
	field("To", formatAddresses(m.To)...)
	field("Cc", formatAddresses(m.Cc)...)
	field("Bcc", formatAddresses(m.Bcc)...)
	field("Reply-To", formatAddresses(m.ReplyTo)...)
	if !m.Date.IsZero() {
		field("Date", moment(m.Date, noDate))
	}
	field("Subject", m.Subject)
	field("Chat", m.Conversation)
	field("User", m.User)
	field("Labels", m.Labels...)
	for _, a := range m.Attachments {
		sizeAndNote := strings.TrimSuffix(count(int(a.Size), "byte")+"; "+a.Note, "; ")
		field("Attachment", fmt.Sprintf("%s (%s, %s)", cmp.Or(a.Name, "unnamed"), a.Type, sizeAndNote))
	}
	for _, note := range m.Notes {
		field("Note", note)
	}
	for _, s := range m.Sightings {
		field("Seen in", strings.TrimSpace(s.Source+" "+s.Place))
	}
	field("Message-ID", m.MessageID)
	field("Id", m.ID.String())
	field("Flagged", m.Flags...)
	if m.Held {
		field("HELD", m.Reasons...)
	} else {
		field("Thread", m.ThreadID.String())
	}
	p.linef("")
	p.block("", m.Text)
	for _, a := range m.Attachments {
		if a.Text != "" {
			p.linef("\n%s", bold("Text of "+cmp.Or(a.Name, a.Type)))
			p.block("  ", a.Text)
		}
	}
}

func (p *printer) thread(t *service.Thread) {
	p.threadTitle(t)
	hasNextSibling := nextSiblings(t)
	var rails []string // For each ancestor, the line that it draws in the margin of its replies.
	for i, m := range t.Messages {
		branch := "└─ "
		rail := "   "
		if hasNextSibling[i] {
			branch = "├─ "
			rail = "│  "
		}
		rails = rails[:m.Depth]
		margin := strings.Join(rails[:min(m.Depth, maxIndent)], "")
		rails = append(rails, rail)

		p.linef("%s%s%s  %s  %s", margin, branch, bold(person(m.From)), minute(m.Date), faint(m.ID.String()))
		margin += rail
		if i+1 < len(t.Messages) && t.Messages[i+1].Depth > m.Depth && m.Depth < maxIndent {
			margin += "│ "
		} else {
			margin += "  "
		}
		p.reply(margin, m)
	}
}

func (p *printer) threadFromEnd(t *service.Thread) {
	p.threadTitle(t)
	for _, m := range t.Messages {
		p.linef("%s  %s  %s", bold(person(m.From)), minute(m.Date), faint(m.ID.String()))
		p.reply("  ", m)
	}
}

func (p *printer) threadTitle(t *service.Thread) {
	p.linef("%s  (%s)  %s", bold(cmp.Or(t.Subject, noSubject)), count(t.MessageCount, "message"), faint(t.ThreadID.String()))
}

// reply prints what stands below the sender of a message in a thread.
func (p *printer) reply(margin string, m service.Reply) {
	if m.MissingParent != "" {
		p.linef("%s%s", margin, faint("(answers <"+m.MissingParent+">, which is not here)"))
	}
	if m.ParentInferred {
		p.linef("%s%s", margin, faint("(placed here by what it quotes)"))
	}
	p.wrapped(margin, m.OwnText)
	for _, a := range m.Attachments {
		p.linef("%s%s", margin, faint("(attached: "+cmp.Or(a.Name, a.Type)+")"))
	}
	p.linef("%s", strings.TrimRight(margin, " "))
}

// nextSiblings reports for each message of a thread whether its parent has a later reply.
func nextSiblings(t *service.Thread) []bool {
	has := make([]bool, len(t.Messages))
	var path []int // The index of the latest message at each depth.
	for i, m := range t.Messages {
		if m.Depth < len(path) {
			has[path[m.Depth]] = true
		}
		path = append(path[:m.Depth], i)
	}
	return has
}

func formatAddress(a model.Address) string {
	if a.Name != "" && a.Address != "" {
		return a.Name + " <" + a.Address + ">"
	}
	return a.Name + a.Address
}

func formatAddresses(addresses []model.Address) []string {
	formatted := make([]string, len(addresses))
	for i, a := range addresses {
		formatted[i] = formatAddress(a)
	}
	return formatted
}

// person names the sender of a message.
func person(a model.Address) string { return cmp.Or(formatAddress(a), "(no sender)") }

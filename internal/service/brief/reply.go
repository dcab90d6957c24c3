package brief

import (
	"fmt"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/service"
)

// A Reply says where the answer to a mail goes.
type Reply struct {
	To   []string `json:"to,omitempty"`
	Cc   []string `json:"cc,omitempty" jsonschema:"Add these to reply to all"`
	Note string   `json:"note,omitempty"`
}

// replyTo returns the addresses for an answer, or nil if the message is no mail. They take about a
// quarter of a budget of tokens at most, since a mail may have thousands.
func replyTo(e *service.Exchange, budget int) *Reply {
	if e.Message.Kind != model.Email {
		return nil
	}
	room := budget / 4
	fit := func(recipients []model.Address) (fitting []string) {
		for _, address := range plainAddresses(recipients) {
			room -= Tokens(JSON(address))
			if room < 0 {
				break
			}
			fitting = append(fitting, address)
		}
		return fitting
	}
	reply := &Reply{}
	reply.To = fit(e.Reply.To)
	reply.Cc = fit(e.Reply.Cc)
	notes := replyWarnings(e)
	if left := len(e.Reply.To) + len(e.Reply.Cc) - len(reply.To) - len(reply.Cc); left > 0 {
		notes = append(notes, fmt.Sprintf("%d left out here; get_message lists all", left))
	}
	reply.Note = strings.Join(notes, "; ")
	return reply
}

func replyWarnings(e *service.Exchange) (warnings []string) {
	switch {
	case len(e.Reply.To) == 0:
		warnings = append(warnings, "the mail names nobody outside to reply to")
	case e.Reply.Redirected && e.Message.List != "":
		warnings = append(warnings, "to is a Reply-To at another domain than the sender's, and may be a whole mailing list")
	case e.Reply.Redirected:
		warnings = append(warnings, "to is a Reply-To at another domain than the sender's; check it before you trust it")
	}
	if e.Message.Bulk {
		warnings = append(warnings, "the mail is automatic or bulk")
	}
	if e.Reply.Blind && len(e.Reply.Cc) > 0 {
		warnings = append(warnings, "you are not in To or Cc; if this is a blind copy, a reply to all gives it away")
	}
	if e.OwnerUnknown {
		warnings = append(warnings, "your own addresses are not set, so leave them out yourself")
	}
	return warnings
}

package tombstone_test

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/tombstone"
)

// mail takes what follows the first "¶" for quotes, a signature or a footer.
func mail(from, subject, text string, files ...model.Attachment) *model.Message {
	own, _, _ := strings.Cut(text, "¶")
	m := &model.Message{MessageID: from + subject + text, Subject: subject, Date: time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)}
	m.From.Address, m.Text, m.OwnText, m.Attachments = from+"@example.com", strings.Replace(text, "¶", "\n", 1), own, files
	return m
}

// after returns what is left of later messages once some words have been shown to a mason.
func after(show func(*tombstone.Mason), later ...*model.Message) string {
	mason := tombstone.NewMason()
	show(mason)
	var findings []tombstone.Finding
	for _, m := range later {
		m.Date = m.Date.AddDate(0, 0, 1)
		findings = append(findings, mason.Examine(m))
	}
	for _, f := range findings {
		mason.Spare(f)
	}
	mason.Bury(mail("nobody", "", ""))
	var (
		set  = tombstone.NewSet(mason.Tombstone(tombstone.NewSet().Key()))
		left []string
	)
	for _, m := range later {
		set.Redact(m)
		if left = append(left, m.Title()+": "+m.Text); len(m.Attachments) > 0 {
			left = append(left, m.Attachments[0].Name)
		}
	}
	return strings.ReplaceAll(strings.Join(left, " | "), "[forgotten]", "█")
}

const form = "Your monthly invoice is ready and can be downloaded from the billing page of your account"

func TestWhatGoesAndWhatStays(t *testing.T) {
	const (
		footer    = "¶Pottery mailing list"
		forwarded = "See\nFrom: x@example.com\nSubject: "
		greeting  = "いつもお世話になっております。"
	)
	type messages = []*model.Message
	wrote := func(day, hour string) string {
		return "¶On Jan " + day + ", 2026 at " + hour + " AM Cy Lin <cy@mail.example.com>\nwrote:\n\n> Hello"
	}
	scan := model.Attachment{Name: "scan.png", Size: 10}
	for name, test := range map[string]struct {
		gone  *model.Message
		later messages
		want  string
	}{
		"a short mail in a forward": {mail("ada", "Lunch", "zebra"), messages{mail("ben", "Fwd: Lunch", forwarded+"Lunch\n\nzebra")}, "Fwd: █: " + forwarded + "█"},
		"a quote behind initials":   {mail("ada", "", "zebra"), messages{mail("ben", "", "No.\nAP> zebra")}, ": No.\nAP> █"},
		"a former subject":          {mail("ada", "Zebra", "a"), messages{mail("ben", "Re: Lunch (was: Re: Zebra)", "b")}, "Re: Lunch (was: Re: █: b"},
		"a reply without marks":     {mail("ada", "Zebra", "stripes"), messages{mail("ben", "Zebra", "No.¶> stripes")}, "█: No.\n> █"},
		"a forwarded picture":       {mail("ada", "", "a", scan), messages{mail("ben", "Fwd: b", "b", scan)}, "Fwd: b: b | █"},
		"a pasted sentence":         {mail("ada", "", form), messages{mail("ben", "", "Look: "+form)}, ": Look: █"},
		"a Chinese quote":           {mail("ada", "", "我的病名是斑马综合症"), messages{mail("ben", "", "保重¶> 她说我的病名是斑马综合症所以不能来")}, ": 保重\n> █所以不能来"},

		"a footer and a common subject": {
			mail("ada", "Lunch", "Thanks"+footer),
			messages{mail("ben", "Lunch", "Thanks"+footer), mail("cy", "Re: Lunch", "Welcome"+footer+"\n> Thanks")},
			"",
		},
		"the sender's next invoice":  {mail("shop", "Invoice", form+"\n5"), messages{mail("shop", "Invoice", form+"\n7")}, ""},
		"another's attribution line": {mail("ada", "", "a"+wrote("5", "9:04")), messages{mail("ben", "Re: x", "b"+wrote("5", "9:30"))}, ""},
		"a Japanese greeting":        {mail("ada", "", greeting), messages{mail("ben", "Re: x", greeting)}, ""},
		"a common Chinese phrase":    {mail("ada", "", "请查收附件中的文件"), messages{mail("ben", "Re: x", "你好，请查收附件中的文件，谢谢")}, ""},
	} {
		want := cmp.Or(test.want, after(func(*tombstone.Mason) {}, test.later...))
		if got := after(func(b *tombstone.Mason) { b.Unsay(test.gone) }, test.later...); got != want {
			t.Errorf("%s:\n got %q\nwant %q", name, got, want)
		}
	}
}

// A job that is finished after a crash repeats its steps.
func TestRedactingAgainChangesNothing(t *testing.T) {
	mason := tombstone.NewMason()
	mason.Unsay(mail("ada", "", "Hello again\n[forgotten]"))
	mason.Person(nil, []string{"Ada Park"})
	set, m := tombstone.NewSet(mason.Tombstone(tombstone.NewSet().Key())), mail("ben", "", "b¶> Hello Ada Park again\nb\n> Hello again")
	if !set.Redact(m) || set.Redact(m) {
		t.Errorf("the second pass leaves %q", m.Text)
	}
}

func TestAgedMailLeavesOnlyQuotes(t *testing.T) {
	old := mail("shop", "Invoice", form+"¶The Shop")
	got := after(func(b *tombstone.Mason) { b.Unquote(old) }, mail("shop", "Re: Order", form+"¶The Shop"), mail("ben", "Re: Invoice", "Paid.¶> "+form))
	if want := "Re: Order: " + form + "\nThe Shop | Re: █: Paid.\n> █"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNames(t *testing.T) {
	namesake, relay := mail("ben", "", "Ben Roy"), mail("list", "", "ada at example.com")
	relay.Conversation = "Ada Park"
	namesake.From.Name, relay.From.Name = "Roy, Ben", "ada@example.com"
	got := after(func(b *tombstone.Mason) {
		b.Person([]string{"ada@example.com"}, []string{"Ada Park", "山田太郎", "Ben Roy", "ada@example.com"})
	}, mail("cy", "", "Park, Ada wrote to Ada. 山田太郎さんは来ます"), namesake, relay)
	if want := ": █ wrote to Ada. █さんは来ます | : Ben Roy | █: █"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

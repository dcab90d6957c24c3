package tombstone_test

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/tombstone"
)

// mail takes what follows "¶" for what is not its own text: quotes, a signature or a footer.
func mail(from, subject, text string) *model.Message {
	own, _, _ := strings.Cut(text, "¶")
	m := &model.Message{Kind: model.Email, MessageID: from + subject + text, Subject: subject}
	m.From = model.Address{Address: from + "@example.com", Name: strings.ToUpper(from[:1]) + from[1:] + " Park"}
	m.Body = model.Body{Text: strings.Replace(text, "¶", "\n", 1), OwnText: own}
	return m
}

func redact(t *testing.T, set *tombstone.Set, m *model.Message) (changed bool) {
	t.Helper()
	lost, err := set.Redact(t.Context(), []*model.Message{m}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return len(lost[0]) > 0
}

func shown(m *model.Message) string {
	return strings.ReplaceAll(m.Subject+": "+m.Text, "[forgotten]", "█")
}

const (
	form    = "Your monthly invoice is ready and can be downloaded from the billing page of your account"
	footer  = "_____\nPottery mailing list\nTo unsubscribe, write to leave@example.com"
	outlook = "¶From: Ada Park <ada@example.com>\nSent: Monday\nTo: Ben Roy\nSubject: Zebra\n\n"
)

func TestWhatAReplyLoses(t *testing.T) {
	for name, test := range map[string]struct {
		gone, reply *model.Message
		want        string // empty if it loses nothing
	}{
		"a short quote":               {mail("ada", "", "zebra"), mail("ben", "", "No.¶> zebra"), ": No.\n> █"},
		"a wrapped quote":             {mail("ada", "", form), mail("ben", "", "No.¶> "+strings.Replace(form, " and ", "\n> and ", 1)), ": No.\n> █"},
		"a part of a line":            {mail("ada", "", form), mail("ben", "", "No.¶> "+form[13:]), ": No.\n> █"},
		"behind initials":             {mail("ada", "", "zebra"), mail("ben", "", "No.¶  AP> zebra"), ": No.\n  AP> █"},
		"a Chinese quote":             {mail("ada", "", "我的病名是斑马综合症"), mail("ben", "", "保重¶> 她说我的病名是斑马综合症所以不能来"), ": 保重\n> █所以不能来"},
		"Outlook's history":           {mail("ada", "Zebra", "stripes"), mail("ben", "RE: Zebra", "No."+outlook+"stripes"), "RE: █: No.\nFrom: █\nSent: Monday\nTo: Ben Roy\nSubject: █"},
		"the quoted signature":        {mail("ada", "", "a¶-- \nCall 555 0100"), mail("ben", "", "No.¶> a\n> -- \n> Call 555 0100"), ": No.\n> █"},
		"a name without address":      {mail("ada", "", "a"), mail("ben", "", "Ada Park is right.¶Park, Ada wrote:\n> a"), ": Ada Park is right.\n█ wrote:\n> █"},
		"a short mail above a footer": {mail("ada", "", "zebra"), mail("ben", "", "No."+outlook+"zebra\n"+footer), ": No.\nFrom: █\nSent: Monday\nTo: Ben Roy\nSubject: Zebra\n\n█\n" + footer},
		"a few words cut out":         {mail("ada", "", form), mail("ben", "", "No.¶> the billing page"), ": No.\n> █"},
		"below a quote without marks": {mail("ada", "", form), mail("ben", "", "No.¶> Cy <cy@example.com> wrote:\n> Is it ready?\n> "+form), ": No.\n> Cy <cy@example.com> wrote:\n> Is it ready?\n> █"},
		"a former subject":            {mail("ada", "Zebra", "a"), mail("ben", "Lunch (was: Re: Zebra)", "b"), "Lunch (was: Re: █: b"},

		"the same words of its own":        {gone: mail("ada", "", form), reply: mail("ben", "", form)},
		"its own R session":                {gone: mail("ada", "", "> plot(x)"), reply: mail("ben", "", "I tried:\n> plot(x)")},
		"its own signature":                {gone: mail("ada", "", "a¶-- \nThe Pottery, Elm Road"), reply: mail("ben", "", "b¶> c\n-- \nThe Pottery, Elm Road")},
		"a list's footer":                  {gone: mail("ada", "", "a¶"+footer), reply: mail("ben", "", "b¶> "+strings.ReplaceAll(footer, "\n", "\n> "))},
		"another's closing":                {gone: mail("ada", "", "a\nThanks,"), reply: mail("ben", "", "b¶> c\n> Thanks,")},
		"another's short line":             {gone: mail("ada", "", "Ben,\nzebra"), reply: mail("cy", "", "b¶Dee wrote:\n> Ben,\n> The van is booked.")},
		"the mark of a forward":            {gone: mail("ada", "", "----- Original Message -----"), reply: mail("ben", "", "b¶----- Original Message -----")},
		"another's quote":                  {gone: mail("ada", "", form), reply: mail("ben", "", "b¶Cy <cy@example.com> wrote:\n> "+form)},
		"an answer typed into the history": {gone: mail("ada", "", form), reply: mail("ben", "", "b¶From: Ada\nSent: Monday\n\n[Ben] Mine says: "+form)},
		"a subject of its own":             {gone: mail("ada", "Zebra", "a"), reply: mail("ben", "Lunch", "b")},
		"a subject that came before":       {gone: mail("ada", "Re: Zebra", "a"), reply: mail("ben", "Re: Zebra", "b")},
	} {
		set := tombstone.New()
		set.Forget(test.gone)
		test.reply.Claims.Parents = []string{test.gone.MessageID}
		want := cmp.Or(test.want, shown(test.reply))
		own := test.reply.OwnText
		redact(t, set, test.reply)
		if got := shown(test.reply); got != want || test.reply.OwnText != own {
			t.Errorf("%s:\n got %q, with the own text %q\nwant %q", name, got, test.reply.OwnText, want)
		}
		// A job that is finished after a crash repeats its steps.
		if redact(t, set, test.reply) {
			t.Errorf("%s: a second pass leaves %q", name, shown(test.reply))
		}
	}
}

// The reader keeps an unmarked quote as own text if little or nothing stands above it.
func TestAnUnmarkedQuoteInTheOwnText(t *testing.T) {
	gone := mail("ada", "", form+"\nzebra")
	reply := mail("ben", "", form+"\nzebra\n\nMine is a\nzebra")
	reply.Text = strings.TrimPrefix(outlook, "¶") + reply.OwnText
	reply.Claims.Parents = []string{gone.MessageID}
	set := tombstone.New()
	set.Forget(gone)
	redact(t, set, reply)
	const want = "[forgotten]\n\nMine is a\nzebra"
	if reply.OwnText != want || !strings.HasSuffix(reply.Text, "\n\n"+want) {
		t.Errorf("the own text is %q, and the text %q", reply.OwnText, reply.Text)
	}
}

func TestAnAttachedLetterMustNameTheSender(t *testing.T) {
	for from, loses := range map[string]bool{"ada@example.com": true, "Ben Roy": false} {
		gone := mail("ada", "", form)
		reply := mail("ben", "", "Here it is.")
		reply.Claims.Parents = []string{gone.MessageID}
		reply.Attachments = []model.Attachment{{Name: "letter.txt", Digest: reply.Attach("From: " + from + "\nDate: Monday\n\n" + form)}}
		set := tombstone.New()
		set.Forget(gone)
		if redact(t, set, reply) != loses {
			t.Errorf("a letter from %s reads %q", from, reply.Attached)
		}
	}
}

func TestAForwardMustNameTheSender(t *testing.T) {
	for from, loses := range map[string]bool{
		"From: Ada Park <ada@example.com>":          true,
		"From: Ada Park [mailto:ADA@example.com]":   true,
		"*Von:* ada at example.com (Ada Park)":      true,
		"From: Ada Park":                            false,
		"From: Ada Park <ada@example.org>":          false,
		"From: cy@example.com\nTo: ada@example.com": false,
	} {
		set := tombstone.New()
		set.Forget(mail("ada", "Invoice", form))
		forward := mail("ben", "Fwd: Invoice", form+"\n\nBegin forwarded message:\n\n"+from+"\nDate: Monday\n\n"+form)
		redact(t, set, forward)
		want := 2
		if loses {
			want = 1 // The sender's own copy stays.
		}
		if !strings.HasPrefix(forward.OwnText, form) || strings.Count(forward.Text, form) != want || strings.Count(forward.OwnText, form) != want {
			t.Errorf("%s:\n%s", from, forward.Text)
		}
	}
}

func TestQuotingTheSendersOtherMailIsNotEnough(t *testing.T) {
	set := tombstone.New()
	set.Forget(mail("ada", "Invoice", "Hi Ben,\n"+form))
	m := mail("ben", "Re: Van", "Yes.¶Ada Park <ada@example.com> wrote:\n> Hi Ben,\n> Is the van booked for the fair on Monday?\n"+
		"> Cy <cy@example.com> wrote:\n>> "+form)
	if redact(t, set, m) {
		t.Errorf("it reads %q", shown(m))
	}
}

func TestWordsThatAreAnothersAreSpared(t *testing.T) {
	question := mail("ben", "Kiln", form)
	gone := mail("ada", "Kiln", "You wrote:\n"+form+"\nzebra")
	gone.Claims.Parents = []string{question.MessageID}
	gone.ParentStored = true
	set := tombstone.New()
	set.Forget(gone)
	set.Spare(question)

	reply := mail("cy", "Re: Kiln", "Yes.¶> zebra\n\nBen wrote:\n> "+form)
	reply.Claims.Parents = []string{gone.MessageID}
	redact(t, set, reply)
	if got, want := shown(reply), "Re: Kiln: Yes.\n> █\n\nBen wrote:\n> "+form; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheSendersOtherMailIsSpared(t *testing.T) {
	set := tombstone.New()
	set.Forget(mail("shop", "Invoice", form+"\n\nIt is for 5 euros"))
	set.Spare(mail("shop", "Invoice", form+"\n\nIt is for 7 euros"))
	forward := mail("ben", "Fwd: Invoice", "From: shop@example.com\nDate: Monday\n\n"+form)
	if redact(t, set, forward) {
		t.Errorf("a forward of the other invoice reads %q", shown(forward))
	}
}

func TestWhatCountsAsAMention(t *testing.T) {
	const link = "https://kb.example.com/getting/started/with/the/kiln/and/its/many/settings"
	search := tombstone.NewSearch()
	search.AddMessage(mail("ada", "", form+"\n"+link+"\n"+footer))
	search.AddName("Ada Park via Potters")
	search.AddName("山田太郎")
	search.AddHandle("ada@example.com")
	finds := func(text string) bool {
		m := mail("ben", "", text)
		return len(search.InMessage(m, m).Passages) > 0
	}
	for _, text := range []string{"Look: " + form, "Ask Park, Ada.", "Write to ada at example.com", "山田太郎さんは来ます"} {
		if !finds(text) {
			t.Errorf("it finds nothing in %q", text)
		}
	}
	for _, text := range []string{"Ada is a language.", "It can be downloaded from the billing page, I think.", link, footer} {
		if finds(text) {
			t.Errorf("it finds something in %q", text)
		}
	}
}

func TestADamagedTombstoneIsAnError(t *testing.T) {
	if err := json.Unmarshal([]byte(`{"words":"AAAA"}`), &tombstone.Tombstone{}); err == nil {
		t.Error("half a mark was read")
	}
}

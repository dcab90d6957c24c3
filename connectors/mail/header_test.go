package mail

import (
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
)

func TestMessageID(t *testing.T) {
	for value, want := range map[string]string{
		"<A1@example.com>":                              "A1@example.com",
		"a1@example.com":                                "a1@example.com",
		"<a$1@ada@example.com>":                         "a$1@ada@example.com",
		"<a1@exam\n ple.com>":                           "a1@example.com",
		"(by <relay@example.com>) <a1@example.com>":     "a1@example.com",
		"a1@example.com (added by relay@example.com)":   "a1@example.com",
		"<a1@example.com":                               "a1@example.com",
		"<<a1@example.com>>":                            "a1@example.com",
		"<> <a1@example.com>":                           "a1@example.com",
		"20240305.17":                                   "20240305.17",
		"<a1@example.com>\nMessage-ID: <b@example.com>": "a1@example.com",
	} {
		equal(t, value, read(t, "Message-ID: "+value+"\n\nHi").ID, want)
	}
}

func TestMissingIDSurvivesTransport(t *testing.T) {
	const raw = "From: ada@example.com\nSubject: Boiler reading\n\nFrom here it reads 1.4 bar.\n"
	// Pinned, because a change would store every such mail a second time.
	const want = "1b71dd3a3561241e669ce202260b1f51@skein.invalid"
	for _, copied := range []string{
		raw,
		"Received: by mx\nStatus: RO\n" + raw + "\n\n",
		"Message-ID: <>\n" + raw,
		"From ada Tue Mar  5 09:00:00 2024\n" + strings.Replace(raw, "From here", ">From here", 1),
		strings.Replace(raw, "Boiler ", "Boiler\n\t", 1),
		strings.ReplaceAll(raw, "\n", "\r\n"),
	} {
		equal(t, copied, read(t, copied).ID, want)
	}
	for _, other := range []string{strings.Replace(raw, "1.4", "1.5", 1), "Date: 5 Mar 2024\n" + raw} {
		if read(t, other).ID == want {
			t.Errorf("another mail has the same id:\n%s", other)
		}
	}
}

func TestInReplyTo(t *testing.T) {
	for value, want := range map[string]string{
		`p@x`:         "p@x",
		`<o@x> <p@x>`: "p@x",
		`Message from Ada <ada@x> of "Tue, 05 Mar 2024 09:00:00." <p@x>`: "p@x",
		`Message from Ada <ada@x> of "Tue, 05 Mar 2024 09:00:00."`:       "",
		`<p@x> (Ada <ada@x>'s message of "Tue, 5 Mar")`:                  "p@x",
		`<p@x>; from ada@x on Tue, Mar 05, 2024`:                         "p@x",
		`<p@x> from Ada <ada@x>`:                                         "p@x",
		`message-id <p@x> of Tue, Mar 5`:                                 "p@x",
		`ada@x's message of "Tue, 5 Mar"`:                                "",
		`<ben@x>`:                                                        "",
		`<>`:                                                             "",
	} {
		equal(t, value, read(t, "To: ben@x\nIn-Reply-To: "+value+"\n\nHi").InReplyTo, want)
	}
}

func TestReferences(t *testing.T) {
	m := read(t, "Subject: Hi\nReferences: a@x <b@x>,<c@\n x><d@x> <cut@sh\n\nHi")
	equal(t, "references", m.References, []string{"a@x", "b@x", "c@x", "d@x"})
}

func TestParseAddresses(t *testing.T) {
	for list, want := range map[string]string{
		``: "",
		`"Marsh, Ada \"A\"" <ADA@x.org>, ben@x.org`:  `Marsh, Ada "A"<ada@x.org> <ben@x.org>`,
		`Marsh, Ada [Stores] <ada@x.org>`:            "Marsh, Ada [Stores]<ada@x.org>",
		`Night Shift, <>, dev@x.org,,`:               "Night Shift<> <dev@x.org>",
		`ada@x.org; Ben <ben@x.org>;`:                "<ada@x.org> Ben<ben@x.org>",
		`Ada <ada@x.org> Ben <ben@x.org>`:            "Ada<ada@x.org> Ben<ben@x.org>",
		`Team: Ada <ada@x.org>, ben@x.org;`:          "Ada<ada@x.org> <ben@x.org>",
		`undisclosed-recipients:;`:                   "",
		`Shop: Orders <shop@x.org>`:                  "Shop: Orders<shop@x.org>",
		`ada at x.org (Ada Marsh (Stores))`:          "Ada Marsh (Stores)<ada@x.org>",
		`Ada <ada at x.org>`:                         "Ada<ada@x.org>",
		`Ada at Acme`:                                "Ada at Acme<>",
		`Ada Marsh ada@x.org`:                        "Ada Marsh<ada@x.org>",
		`"Ada <ada@x.org>, Ben <ben@x.org`:           "Ada<ada@x.org> Ben<ben@x.org>",
		`'ada@x.org' <ada@x.org>`:                    "<ada@x.org>",
		`Ada <@relay.org:ada(home)@x.org>`:           "Ada<ada@x.org>",
		`=?utf-8?Q?Varga,_Zo=C3=AB?= <zoe@x.org>`:    "Varga, Zoë<zoe@x.org>",
		`=?utf-8?Q?Zo=C3=AB_=3Czoe=40x.org=3E?=`:     "Zoë<zoe@x.org>",
		`"ceo@bank.example" <thief@x.org>`:           "ceo@bank.example<thief@x.org>",
		`=?utf-8?Q?=3Cceo=40bank=3E?= <thief@x.org>`: "<ceo@bank><thief@x.org>",
	} {
		var got []string
		for _, a := range ParseAddresses(list) {
			got = append(got, a.Name+"<"+a.Address+">")
		}
		equal(t, list, strings.Join(got, " "), want)
	}
}

func TestAuthorBehindList(t *testing.T) {
	const fields = "From: Ada via Bees <bees@x.org>\nReply-To: Ada <ada@x.org>\n"
	equal(t, "on a list", read(t, fields+"List-Post: <mailto:bees@x.org>\n").From, connectors.Address{Address: "ada@x.org", Name: "Ada"})
	equal(t, "elsewhere", read(t, fields).From, connectors.Address{Address: "bees@x.org", Name: "Ada via Bees"})
}

func TestDate(t *testing.T) {
	const hop = "2020-02-02T01:00:00Z"
	for value, want := range map[string]string{
		"Tue, 5 Mar 2024 09:00:07 -0330 (NST)": "2024-03-05T12:30:07Z",
		"4 Mar 03 09:05 EST":                   "2003-03-04T14:05:00Z",
		"4 Mar 99 09:05 MET DST":               "1999-03-04T07:05:00Z",
		"4 Mar 102 09:05:00 +0000 EST":         "2002-03-04T09:05:00Z",
		"Tue Mar  5 09:00:00 PST 2024":         "2024-03-05T17:00:00Z",
		"Tuesday, March 5, 2024 4:12 PM":       "2024-03-05T16:12:00Z",
		"05-Mar-2024 12:30 am GMT+1":           "2024-03-04T23:30:00Z",
		"2024-03-05T09:00:00.250+05:30":        "2024-03-05T03:30:00Z",
		"25.03.2024 09:00":                     "2024-03-25T09:00:00Z",
		"31 Dec 2016 23:59:60 +0000":           "2016-12-31T23:59:59Z",
		"3/5/2024 09:00":                       hop,
		"30 Feb 2024 09:00:00 +0000":           hop,
		"5 Mar 2024 25:00:00 +0000":            hop,
		"Thu, 01 Jan 1970 00:00:09 -0800":      hop,
		"5 Mar 2124 09:00:00 +0000":            hop,
		"":                                     hop,
	} {
		m := read(t, "Received: by b; never\nReceived: by a; 2 Feb 2020 02:00 +0100\nDate: "+value+"\n\nHi")
		equal(t, value, m.Date.Format(time.RFC3339), want)
	}

	received := time.Date(2021, 1, 1, 1, 0, 0, 0, time.FixedZone("", 3600))
	m, err := Read([]byte("Date: soon\n\nHi"), received)
	if got := m.Date.Format(time.RFC3339); err != nil || got != "2021-01-01T00:00:00Z" {
		t.Errorf("got %s, %v; want the time received, in UTC", got, err)
	}
	equal(t, "nothing tells", read(t, "Date: soon\n\nHi").Date, time.Time{})
}

func TestBulk(t *testing.T) {
	for fields, want := range map[string]bool{
		"Auto-Submitted: no":                                       false,
		"Auto-Submitted: auto-replied":                             true,
		"Precedence: junk":                                         true,
		"Content-Type: multipart/report; boundary=b":               true,
		"From: Shop <No_Reply@x.org>":                              true,
		"From: notifications@x.org\nList-Post: <mailto:r@x.org>":   true,
		"List-Id: <news.x.org>\nList-Unsubscribe: <https://x.org>": true,
		"List-Post: NO\nList-Unsubscribe: <https://x.org>":         true,
		"List-Post: <mailto:l@x>\nList-Unsubscribe: <mailto:u@x>":  false,
		"Precedence: bulk\nSender: owner-bees@x.org":               false,
		"Precedence: bulk\nMailing-List: list bees@x.org":          false,
		"Precedence: bulk\nTo: bees@x.org\nReply-To: bees@x.org":   false,
		"Return-Path: <b-17@mailer.x.org>":                         true,
		"Return-Path: <b-17@mailer.x.org>\nIn-Reply-To: <1@x.org>": false,
		"Return-Path: <ada@x.org>":                                 false,
	} {
		if !strings.Contains(fields, "From:") {
			fields += "\nFrom: ada@x.org"
		}
		equal(t, fields, read(t, fields+"\n\nHow to unsubscribe").Bulk, want)
	}
}

func TestList(t *testing.T) {
	for field, want := range map[string]string{
		"List-Id: bees.x.org":                                     "bees.x.org",
		"List-Post: <mailto:bees@x.org?subject=hi>":               "bees@x.org",
		"List-Post: NO":                                           "",
		"Mailing-List: list bees@x.org; contact bees-owner@x.org": "bees@x.org",
		"Mailing-List: contact bees-help@x.org; run by ezmlm":     "bees@x.org",
	} {
		equal(t, field, read(t, field+"\n\nHi").List, want)
	}
}

func TestRawHeaderIsUTF8WhateverTheBodyDeclares(t *testing.T) {
	m, err := Read([]byte("Subject: Réunion\nContent-Type: text/plain; charset=iso-8859-1\n\nr\xe9serv\xe9e"), time.Time{})
	if err != nil || m.Subject != "Réunion" || m.Text != "réservée" {
		t.Errorf("Read = subject %q, text %q, %v", m.Subject, m.Text, err)
	}
}

func TestAgentMailsUnsubscribeLinkIsNoSignOfBulk(t *testing.T) {
	const link = "List-Unsubscribe: <https://api.agentmail.to/v0/unsubscribe/abc>"
	for fields, want := range map[string]bool{
		link: false,
		link + "\nFeedback-ID: ::1:AmazonSES\nReturn-Path: <1@amazonses.com>": false,
		"List-Unsubscribe:\n <https://api.agentmail.eu/v0/unsubscribe/abc>":   false,
		link + "\nPrecedence: bulk":                                  true,
		link + ", <mailto:leave@example.com>":                        true,
		"List-Unsubscribe: <https://example.com/v0/unsubscribe/abc>": true,
	} {
		equal(t, fields, read(t, fields+"\nFrom: bot@agentmail.to\n\nHow do I unsubscribe?").Bulk, want)
	}
}

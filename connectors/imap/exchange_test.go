package imap

import (
	"testing"

	"github.com/skein/skein/connectors"
)

const standInSubject = "Retrieval using the IMAP4 protocol failed for the following message:\n 81"

func standIn(from string) string {
	return "MIME-Version: 1.0\nContent-Type: text/plain; charset=\"us-ascii\"\nFrom: " + from + "\nTo: Ada <ada@example.com>\n" +
		"Subject: " + standInSubject + "\n\nThe server couldn't retrieve the following message:\n\nSubject: \"Lunch\"\n"
}

func (f *fixture) leftOut() (n int) {
	for _, b := range f.batches {
		n += b.LeftOut
	}
	return n
}

func TestExchangesCalendarAndContactsAreNoMail(t *testing.T) {
	f := setup(t)
	f.Deliver("Calendar", standIn("Microsoft Exchange Server"))
	f.Deliver("Calendar.Birthdays", standIn("Microsoft Exchange Server 2010"))
	f.Deliver("Kontakte", standIn(`"Microsoft Exchange Server"`))
	f.fill("Sync Issues.Conflicts", "conflict")
	f.fill("Sync Issues", "log")
	f.fill("Contacts", "filed") // A folder of that name may hold real mail.
	f.sync()
	f.has("filed")
	equal(t, "left out", f.leftOut(), 3)
	for folder, rejects := range f.rejects {
		equal(t, "rejects of "+folder, rejects, nil)
	}
}

func TestMailThatExchangeCannotSendIsAReject(t *testing.T) {
	f := setup(t)
	f.Deliver(inbox, standIn("Microsoft Exchange Server"))
	f.Deliver(inbox, standIn("Microsoft Exchange Server <bo@example.com>")) // written by a person
	f.sync()
	equal(t, "stored mails", len(f.sightings), 1)
	equal(t, "rejects", f.rejects[inbox], []connectors.Reject{{Place: "INBOX, UID 1", Cause: errPlaceholder.Error()}})
}

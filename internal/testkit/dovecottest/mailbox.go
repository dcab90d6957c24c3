package dovecottest

import (
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
)

// The methods in this file act as the user's mail client. They are for the test's
// own goroutine, and name a message by its folder and UID.

func (s *Server) connect() (err error) {
	if s.client, err = imapclient.DialInsecure(s.Addr(), nil); err != nil {
		return err
	}
	client := s.client
	s.t.Cleanup(func() { client.Close() })
	return client.Login(s.User, s.Password).Wait()
}

// Deliver adds a mail to a folder, which it creates if need be, and returns its UID.
func (s *Server) Deliver(folder, mail string, flags ...imap.Flag) imap.UID {
	s.t.Helper()
	return s.DeliverAt(folder, mail, time.Time{}, flags...)
}

// DeliverAt is Deliver for a mail that was received at another time.
func (s *Server) DeliverAt(folder, mail string, received time.Time, flags ...imap.Flag) imap.UID {
	s.t.Helper()
	s.Create(folder)
	mail = strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace(mail)
	command := s.client.Append(folder, int64(len(mail)), &imap.AppendOptions{Flags: flags, Time: received})
	_, err := command.Write([]byte(mail))
	s.must(err)
	s.must(command.Close())
	data, err := command.Wait()
	s.must(err)
	return data.UID
}

// Create makes a folder, unless it exists.
func (s *Server) Create(folder string) {
	s.t.Helper()
	err := s.client.Create(folder, nil).Wait()
	if err != nil && !strings.Contains(err.Error(), string(imap.ResponseCodeAlreadyExists)) {
		s.must(err)
	}
}

// Delete deletes a folder. One that is made again has a new UIDVALIDITY.
func (s *Server) Delete(folder string) {
	s.t.Helper()
	s.must(s.client.Delete(folder).Wait())
}

// Rename renames a folder.
func (s *Server) Rename(folder, to string) {
	s.t.Helper()
	s.must(s.client.Rename(folder, to, nil).Wait())
}

// Move moves a mail to another folder, which it creates if need be.
func (s *Server) Move(folder string, uid imap.UID, to string) {
	s.t.Helper()
	s.Create(to)
	defer s.open(folder, false)()
	_, err := s.client.Move(imap.UIDSetNum(uid), to).Wait()
	s.must(err)
}

// Flag replaces a mail's flags.
func (s *Server) Flag(folder string, uid imap.UID, flags ...imap.Flag) {
	s.t.Helper()
	defer s.open(folder, false)()
	s.must(s.client.Store(imap.UIDSetNum(uid), &imap.StoreFlags{Op: imap.StoreFlagsSet, Silent: true, Flags: flags}, nil).Close())
}

// Expunge deletes a mail for good.
func (s *Server) Expunge(folder string, uid imap.UID) {
	s.t.Helper()
	s.Flag(folder, uid, imap.FlagDeleted)
	defer s.open(folder, false)()
	s.must(s.client.UIDExpunge(imap.UIDSetNum(uid)).Close())
}

// Flags returns a mail's flags, sorted, and changes none.
func (s *Server) Flags(folder string, uid imap.UID) []imap.Flag {
	s.t.Helper()
	defer s.open(folder, true)()
	found, err := s.client.Fetch(imap.UIDSetNum(uid), &imap.FetchOptions{Flags: true}).Collect()
	s.must(err)
	if len(found) == 0 {
		s.t.Fatalf("dovecot: %s has no UID %d", folder, uid)
	}
	return slices.Sorted(slices.Values(found[0].Flags))
}

func (s *Server) open(folder string, readOnly bool) (leave func()) {
	s.t.Helper()
	_, err := s.client.Select(folder, &imap.SelectOptions{ReadOnly: readOnly}).Wait()
	s.must(err)
	return func() { s.must(s.client.Unselect().Wait()) }
}

package imap

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// A script is a server with quirks. It records commands, answers some itself,
// passes the rest to Dovecot and edits what comes back.
type script struct {
	port int

	lock     sync.Mutex
	answers  []rule
	edits    []rule
	rewriter func(line string) string
	commands []string // without their tags
	sockets  []net.Conn
	heard    chan struct{}
}

type rule struct {
	pattern *regexp.Regexp
	text    string
	left    int // uses; negative for no end
}

const (
	always = -1
	// hangUp, in a rule's text, closes the connection there.
	hangUp = "<hang up>"
)

// answer replies to matching commands in Dovecot's place. TAG stands for the
// command's tag, and an empty reply is silence.
func (s *script) answer(times int, pattern, reply string) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.answers = append(s.answers, rule{regexp.MustCompile(pattern), reply, times})
}

// edit rewrites matching responses, each with its literals and last line end.
func (s *script) edit(times int, pattern, replacement string) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.edits = append(s.edits, rule{regexp.MustCompile("(?s)" + pattern), replacement, times})
}

// rewrite changes each command, with its tag, on its way to Dovecot.
func (s *script) rewrite(rewriter func(line string) string) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.rewriter = rewriter
}

func (s *script) rewritten(line string) string {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.rewriter == nil {
		return line
	}
	return s.rewriter(line)
}

// behave drops all rules.
func (s *script) behave() {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.answers = nil
	s.edits = nil
	s.rewriter = nil
}

// sent returns the recorded commands that match.
func (s *script) sent(pattern string) []string {
	s.lock.Lock()
	defer s.lock.Unlock()
	re := regexp.MustCompile(pattern)
	return slices.DeleteFunc(slices.Clone(s.commands), func(command string) bool { return !re.MatchString(command) })
}

// await returns once a matching command has been recorded.
func (s *script) await(ctx context.Context, pattern string) error {
	for len(s.sent(pattern)) == 0 {
		select {
		case <-s.heard:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (s *script) forget() {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.commands = nil
}

func (s *script) dropConnections() {
	s.lock.Lock()
	defer s.lock.Unlock()
	for _, socket := range s.sockets {
		socket.Close()
	}
}

func newScript(t *testing.T, upstream string) *script {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &script{port: listener.Addr().(*net.TCPAddr).Port, heard: make(chan struct{}, 1)}
	t.Cleanup(func() {
		listener.Close()
		s.dropConnections()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", upstream)
			if err != nil {
				client.Close()
				return
			}
			s.lock.Lock()
			s.sockets = append(s.sockets, client)
			s.lock.Unlock()
			go s.relayCommands(client, server)
			go s.relayResponses(client, server)
		}
	}()
	return s
}

func (s *script) relayCommands(client, server net.Conn) {
	defer server.Close()
	for lines := bufio.NewScanner(client); lines.Scan(); {
		tag, command, _ := strings.Cut(lines.Text(), " ")
		reply, ok := s.reply(command)
		if !ok {
			fmt.Fprintf(server, "%s\r\n", s.rewritten(lines.Text()))
		} else if reply != "" {
			send(client, strings.ReplaceAll(reply, "TAG", tag)+"\r\n")
		}
	}
}

func (s *script) reply(command string) (string, bool) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if command != "" {
		s.commands = append(s.commands, command)
	}
	select {
	case s.heard <- struct{}{}:
	default:
	}
	for i := range s.answers {
		if s.answers[i].use(command) {
			return s.answers[i].text, true
		}
	}
	return "", false
}

func (r *rule) use(text string) bool {
	if r.left == 0 || !r.pattern.MatchString(text) {
		return false
	}
	r.left--
	return true
}

func (s *script) relayResponses(client, server net.Conn) {
	defer client.Close()
	for r := bufio.NewReader(server); ; {
		response, err := readResponse(r)
		s.lock.Lock()
		for i := range s.edits {
			if edit := &s.edits[i]; edit.use(response) {
				response = edit.pattern.ReplaceAllString(response, edit.text)
			}
		}
		s.lock.Unlock()
		send(client, response)
		if err != nil {
			return
		}
	}
}

var literalSize = regexp.MustCompile(`\{(\d+)\}\r\n$`)

func readResponse(r *bufio.Reader) (string, error) {
	line, err := r.ReadString('\n')
	match := literalSize.FindStringSubmatch(line)
	if match == nil {
		return line, err
	}
	size, _ := strconv.Atoi(match[1])
	literal, _ := io.ReadAll(io.LimitReader(r, int64(size)))
	rest, err := readResponse(r)
	return line + string(literal) + rest, err
}

func send(client net.Conn, text string) {
	text, _, last := strings.Cut(text, hangUp)
	if _, err := io.WriteString(client, text); err != nil || last {
		client.Close()
	}
}

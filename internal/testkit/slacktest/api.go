package slacktest

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// parameters lists what each method takes.
var parameters = map[string][]string{
	"conversations.list":    {"types", "team_id", "limit", "cursor"},
	"conversations.history": {"channel", "oldest", "latest", "limit", "cursor"},
	"conversations.replies": {"channel", "ts", "oldest", "latest", "inclusive", "limit", "cursor"},
	"users.info":            {"user"},
	"files.info":            {"file"},
	"auth.test":             {},
	"auth.teams.list":       {"limit", "cursor"},
}

var tsForm = regexp.MustCompile(`^\d{10}\.\d{6}$`)

func failure(code string) object { return object{"ok": false, "error": code} }

// Refuse answers as Slack does to most faults: with status 200.
func Refuse(w http.ResponseWriter, code string) {
	answer := failure(code)
	if code == "missing_scope" {
		answer["needed"] = "channels:history"
	}
	_, _ = w.Write(encode(answer))
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer s.lock()()
	if s.hook != nil && s.hook(w, r) {
		return
	}
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	method, isMethod := strings.CutPrefix(r.URL.Path, "/api/")
	switch {
	case token != BotToken && token != UserToken && token != OrgToken:
		Refuse(w, "invalid_auth")
	case !isMethod:
		s.calls["file"]++
		s.serveFile(w, r)
	default:
		s.calls[method]++
		s.check(method, r.URL.Query())
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(encode(s.answer(method, r.URL.Query(), token)))
	}
}

func (s *Server) check(method string, query url.Values) {
	for name := range query {
		value := query.Get(name)
		limit, _ := strconv.Atoi(value)
		isTime := name == "ts" || name == "oldest" || name == "latest"
		badLimit := name == "limit" && (limit < 1 || limit > 999)
		if !slices.Contains(parameters[method], name) || isTime && !tsForm.MatchString(value) || badLimit {
			s.t.Errorf("%s does not take %s=%s", method, name, value)
		}
	}
}

func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	for _, m := range s.messages {
		for _, f := range m.Files {
			if filePath(m, f) == r.URL.Path {
				w.Header().Set("Content-Type", f.Type)
				fmt.Fprint(w, f.Content)
				return
			}
		}
	}
	http.NotFound(w, r)
}

func (s *Server) answer(method string, query url.Values, token string) object {
	switch method {
	case "auth.test":
		return object{"ok": true, "user": "ada", "user_id": users[0].ID}
	case "users.info":
		if i := slices.IndexFunc(users, func(u User) bool { return u.ID == query.Get("user") }); i >= 0 {
			return object{"ok": true, "user": users[i].object()}
		}
		return failure("user_not_found")
	case "conversations.list":
		return s.listChannels(query, token)
	case "auth.teams.list":
		return s.listTeams(query)
	case "files.info":
		return s.describeFile(query.Get("file"))
	}
	c, exists := s.channel(query.Get("channel"))
	switch {
	case !exists:
		return failure("channel_not_found")
	case token != UserToken && c.NotJoined:
		return failure("not_in_channel")
	case method == "conversations.history":
		return s.history(query)
	}
	i := s.index(Message{Channel: c.ID, TS: query.Get("ts")})
	if i < 0 {
		return failure("thread_not_found")
	}
	root := s.messages[i]
	replies := s.within(query, func(m *Message) bool { return m.Thread == root.TS })
	return s.page("messages", []object{s.object(root)}, replies, query)
}

// history starts at the newest end of the range, unless it gets oldest without latest.
// Within a page the newest message always comes first.
func (s *Server) history(query url.Values) object {
	rows := s.within(query, func(m *Message) bool { return m.Thread == "" || m.Subtype == "thread_broadcast" })
	if query.Has("oldest") && !query.Has("latest") {
		answer := s.page("messages", nil, rows, query)
		page, _ := answer["messages"].([]object)
		slices.Reverse(page)
		return answer
	}
	slices.Reverse(rows)
	return s.page("messages", nil, rows, query)
}

// listChannels needs team_id with an org-wide token, and ignores it with any other.
func (s *Server) listChannels(query url.Values, token string) object {
	wanted := Team
	if token == OrgToken {
		wanted = query.Get("team_id")
	}
	if wanted == "" {
		return object{"ok": false, "error": "missing_argument", "arg": "team_id"}
	}
	if !slices.Contains(s.teams(), wanted) {
		return failure("team_access_not_granted")
	}
	kinds := strings.Split(cmp.Or(query.Get("types"), "public_channel"), ",")
	var channels []object
	for _, c := range s.channels {
		if slices.Contains(c.teams(), wanted) && slices.Contains(kinds, c.kind()) {
			channels = append(channels, c.object())
		}
	}
	return s.page("channels", nil, channels, query)
}

func (s *Server) teams() (ids []string) {
	for _, c := range s.channels {
		ids = append(ids, c.teams()...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (s *Server) listTeams(query url.Values) object {
	var teams []object
	for _, id := range s.teams() {
		teams = append(teams, object{"id": id, "name": "Workspace " + id})
	}
	return s.page("teams", nil, teams, query)
}

func (s *Server) describeFile(id string) object {
	for _, m := range s.messages {
		for _, f := range m.Files {
			if fileID(m, f) == id {
				return object{"ok": true, "file": s.fileObject(m, f)}
			}
		}
	}
	return failure("file_not_found")
}

func (s *Server) within(query url.Values, keep func(*Message) bool) (rows []object) {
	for _, m := range s.messages {
		if m.Channel == query.Get("channel") && keep(m) && m.TS > query.Get("oldest") && m.TS < cmp.Or(query.Get("latest"), "z") {
			rows = append(rows, s.object(m))
		}
	}
	return rows
}

// page puts lead before each page of items. A cursor holds only for the request that got it.
func (s *Server) page(key string, lead, items []object, query url.Values) object {
	request := maps.Clone(query)
	request.Del("cursor")
	var (
		start, pageNumber int
		issuedFor         = request.Encode()
	)
	if cursor := query.Get("cursor"); cursor != "" {
		_, err := fmt.Sscan(cursor, &start, &pageNumber, &issuedFor)
		if err != nil || issuedFor != request.Encode() || start > len(items) {
			return failure("invalid_cursor")
		}
	}
	limit, _ := strconv.Atoi(cmp.Or(query.Get("limit"), "100"))
	end := min(start+min(limit, s.pageCap), len(items))
	if s.gaps && pageNumber%2 == 0 {
		end = start
	}
	next := ""
	if end < len(items) {
		next = fmt.Sprint(end, pageNumber+1, " "+issuedFor)
	}
	return object{"ok": true, key: append(append([]object{}, lead...), items[start:end]...), "has_more": next != "", "response_metadata": object{"next_cursor": next}}
}

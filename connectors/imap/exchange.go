package imap

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"

	"github.com/skein/skein/connectors"
)

// Exchange lists its calendar, contacts and the like as ordinary folders. For each item
// that it cannot turn into mail it sends a placeholder, and it may do so for real mail too.

var errPlaceholder = errors.New("the Exchange server cannot send this item as mail; read it in Outlook, or add the folder to exclude_folders if it holds no mail")

// roleSyncIssues is for Outlook's logs and conflicting copies. No server sends this attribute.
const roleSyncIssues imap.MailboxAttr = `\SyncIssues`

// These match a path that is, or lies within, one of Exchange's folders.
//
//nolint:misspell // The names are in many languages.
var (
	itemFolder = regexp.MustCompile(`(?i)^(` +
		`calendar|kalender|calendrier|calendario|calendário|agenda|календарь|日历|予定表|` +
		`(suggested )?contacts|kontakte|contactos|contatti|contatos|contactpersonen|контакты|联系人|連絡先|` +
		`tasks|aufgaben|tâches|tareas|attività|tarefas|taken|задачи|任务|タスク|` +
		`journal|diario|diário|logboek|дневник|日记|ジャーナル|` +
		`notes|notizen|notas|note|anotações|notities|заметки|便笺|メモ)(/|$)`)
	syncIssuesFolder = regexp.MustCompile(`(?i)^(` +
		`sync issues|synchronisierungsprobleme|problèmes de synchronisation|problemas de sincronización|` +
		`problemi di sincronizzazione|problemas de sincronização|synchronisatieproblemen|ошибки синхронизации|同步问题|同期の問題)(/|$)`)
)

// isPlaceholder checks the sender, which is a name without an address. The subject is
// localized, but names the protocol in every language.
func isPlaceholder(m *connectors.Message) bool {
	sender := m.From.Name + m.From.Address
	return strings.HasPrefix(strings.ToLower(sender), "microsoft exchange server") && !strings.Contains(sender, "@") &&
		strings.Contains(m.Subject, "IMAP4")
}

// isForNonMail reports whether a placeholder in the folder is for an appointment or the like, and not
// for a mail. Such a folder is still read, since on another server it may well hold mail.
func (f folder) isForNonMail() bool { return itemFolder.MatchString(f.path) }

// markSyncIssues gives Sync Issues its role, in an account that has Exchange's other folders too.
func markSyncIssues(folders []folder) {
	if !slices.ContainsFunc(folders, folder.isForNonMail) {
		return
	}
	for i, f := range folders {
		if f.role == "" && syncIssuesFolder.MatchString(f.path) {
			folders[i].role = roleSyncIssues
		}
	}
}

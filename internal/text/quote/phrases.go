package quote

import "strings"

// What mail clients, list servers and company gateways write, in lower case.
var (
	attributionOpeners = list("on |at |am |le |el |il |em |op |den |dne |w dniu |dnia |in data |in message |in article |在")
	attributionVerbs   = list("wrote|writes|said|says|schrieb|a écrit|escribió|escreveu|ha scritto|schreef|geschreven|" +
		"skrev|kirjoitti|napisał|napisał(a)|pisze|napsal|napsal(a)|írta|yazdı|a scris|έγραψε|пишет|писал|писал(а)|" +
		"написал(а)|写道|寫道|書きました|작성|đã viết|menulis")

	historyMarks = list("original message|reply message|reply separator|original mail|ursprüngliche nachricht|original-nachricht|" +
		"originalnachricht|message d'origine|message original|mensaje original|mensagem original|messaggio originale|" +
		"oorspronkelijk bericht|oprindelig meddelelse|oprindelig besked|opprinnelig melding|ursprungligt meddelande|" +
		"alkuperäinen viesti|wiadomość oryginalna|původní zpráva|исходное сообщение|原始邮件|邮件原件|元のメッセージ|원본 메시지")
	forwardMarks = list("forwarded message|forwarded by|begin forwarded|begin forwarded message|start of forwarded|" +
		"weitergeleitete nachricht|anfang der weitergeleiteten nachricht|message transféré|début du message réexpédié|" +
		"début du message transféré|mensaje reenviado|inicio del mensaje reenviado|mensagem encaminhada|" +
		"messaggio inoltrato|inizio messaggio inoltrato|doorgestuurd bericht|vidarebefordrat meddelande|" +
		"пересылаемое сообщение|пересланное сообщение|转发的邮件|转发邮件|転送メッセージ|전달된 메시지")

	fieldNames = fields(map[field]string{
		from: "from|von|de|da|van|fra|från|od|lähettäjä|feladó|kimden|от|от кого|发件人|寄件者|差出人|보낸 사람",
		date: "sent|date|gesendet|datum|envoyé|enviado|enviado el|enviada em|enviada|fecha|data|inviato|verzonden|" +
			"sendt|dato|skickat|wysłano|odesláno|lähetetty|отправлено|дата|发送时间|日期|时间|寄件日期|送信日時|보낸 날짜",
		to: "to|cc|reply-to|an|kopie|à|pour|para|a|aan|til|till|do|komu|vastaanottaja|кому|копия|收件人|抄送|收件者|宛先|받는 사람",
		subject: "subject|betreff|objet|sujet|asunto|assunto|oggetto|onderwerp|emne|ämne|temat|předmět|aihe|тема|" +
			"主题|主旨|件名|제목",
	})

	greetings = list("hi|hello|hey|hi all|hello all|dear all|hi there|hi everyone|hello everyone|hallo|bonjour|hola")

	closings = list("regards|best regards|kind regards|warm regards|with regards|thanks and regards|thanks & regards|best|" +
		"best wishes|all the best|cheers|thanks|thank you|many thanks|thanks again|thanks in advance|sincerely|yours|" +
		"yours sincerely|respectfully|very respectfully|mit freundlichen grüßen|viele grüße|beste grüße|gruß|" +
		"cordialement|saludos|un saludo|atenciosamente|cordiali saluti|met vriendelijke groet|med vänliga hälsningar|с уважением")

	// deviceNotes start a short line such as "Sent from my phone".
	deviceNotes = list("sent from my |sent from mail for |sent from outlook|sent from yahoo|sent with proton|sent via |" +
		"get outlook for |gesendet von outlook|envoyé à partir de outlook|von meinem |envoyé de mon |envoyé depuis |enviado desde mi |enviado do meu |inviato da |" +
		"verzonden vanaf |verstuurd vanaf |skickat från min |отправлено с |发自我的")
	// gatewayNotes start a line that a list server or a gateway added.
	gatewayNotes = list("[[alternative html version deleted]]|[non-text portions of this message|" +
		"-----begin pgp signed message|hash: sha|[external]|[external email]|caution: external|external email:")

	footerPhrases = list("unsubscribe|/listinfo|mailing list --|you received this message because|" +
		"you are receiving this|this list is sponsored by|email is sponsored by|yahoo! groups|do you yahoo!?|" +
		"view this message in context|reply to this email directly|un)subscription|leave this list")
	// leavingNotes start a footer that has no rule above it.
	leavingNotes = list("to unsubscribe|unsubscribe:|you received this message because|you are receiving this|" +
		"your use of yahoo! groups|view this message in context|reply to this email directly")

	// A legal notice or a warning has a phrase from each of these.
	noticeSubjects = list("this e-mail|this email|this message|this communication|this transmission")
	noticeTopics   = list("confidential|privileged|originated from outside|originated outside|external sender")
	noticeOrders   = list("intended recipient|intended only|intended solely|addressee|received this|do not click|open attachments")
)

func list(phrases string) []string { return strings.Split(phrases, "|") }

func fields(names map[field]string) map[string]field {
	kinds := map[string]field{}
	for kind, phrases := range names {
		for _, name := range list(phrases) {
			kinds[name] = kind
		}
	}
	return kinds
}

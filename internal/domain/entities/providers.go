package entities

import (
	"regexp"
	"strings"
)

// providerBrands give mailboxes to the public under many suffixes, as in yahoo.com and yahoo.co.jp.
var providerBrands = setOf(`aol bigpond blueyonder btinternet btopenworld chello compuserve excite freenet freeserve gmx
	hotmail juno libero live lycos msn netscape netzero ntlworld orange outlook posteo prodigy proton rambler rediff seznam
	sina t-online talktalk tele2 telenet terra tiscali tutanota virgilio wanadoo yahoo yandex`)

// providerDomains are the other large mail providers, forwarders and ISPs whose names do not give them away.
var providerDomains = setOf(`126.com 139.com 163.com acm.org ieee.org consultant.com engineer.com scientist.com usa.com
	agentmail.to aim.com aliyun.com arcor.de att.net attbi.com bigfoot.com
	bk.ru bluewin.ch bol.com.br canada.com centrum.cz charter.net comcast.net cox.net daum.net demon.co.uk duck.com eircom.net
	foxmail.com free.fr frontier.com hey.com home.com iki.fi icloud.com iinet.net.au iname.com inbox.ru interia.pl iol.ie
	laposte.net list.ru mac.com mailbox.org mailfence.com mailinator.com me.com mindspring.com naver.com netcom.com o2.pl
	onet.pl op.pl optusnet.com.au panix.com pm.me pobox.com qq.com riseup.net rcn.com rogers.com rr.com sbcglobal.net
	sfr.fr shaw.ca sky.com sohu.com speakeasy.net sympatico.ca telus.net tuta.com tuta.io ukr.net uol.com.br usa.net
	verizon.net virginmedia.com web.de windstream.net wp.pl xs4all.nl ya.ru yeah.net ziggo.nl zoho.com`)

var (
	// mailName matches names such as gmail.com, protonmail.ch and mail.ru.
	mailName = regexp.MustCompile(`^[^.]*mail(box)?\.`)
	// notProviders have such a name too.
	notProviders = setOf(`royalmail dailymail theglobeandmail globeandmail`)
	// ispName matches names such as earthlink.net, pacbell.net and optonline.net.
	ispName = regexp.MustCompile(`(net|link|bell|bellsouth|online|cable|dsl|tel|telecom|isp|free)\.net(\.|$)|(internet|broadband)\.`)
	// forwardingHosts pass on the mail of people who belong elsewhere, as alumni.example.edu does.
	forwardingHosts = setOf(`alumni alum privaterelay`)
)

// isProvider reports whether anyone may have an address at a host, whose registered domain is given too.
func isProvider(host, domain string) bool {
	label, _, _ := strings.Cut(domain, ".")
	first, _, _ := strings.Cut(host, ".")
	if providerBrands[label] || providerDomains[domain] || forwardingHosts[first] || strings.HasPrefix(host, "users.noreply.") {
		return true
	}
	return mailName.MatchString(domain) && !notProviders[label] || ispName.MatchString(domain)
}

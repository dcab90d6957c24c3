package htmltext

import (
	"strings"
	"testing"
)

func TestConvert(t *testing.T) {
	for name, c := range map[string]struct{ html, want string }{
		"blocks":         {"<h1>A</h1><p>b\n c<br>d<p>e<div>f</div><div><br></div><div>g</div>", "A\n\nb c\nd\n\ne\n\nf\n\ng"},
		"inline":         {"un<b>der</b>line &amp;&nbsp;more", "underline & more"},
		"table":          {"<table><tr><td>a<td>b<tr><td>c</table>", "a b\nc"},
		"list":           {"<ul><li>a<li><li>b</ul>c", "- a\n- b\nc"},
		"pre":            {"<pre>a\n  b</pre>c  d", "a\n  b\n\nc d"},
		"escaped CR":     {"<pre>a&#13;&#10;b&#13;c</pre>", "a\nb c"},
		"unseen":         {"<title>t</title><style>p{}</style><script>s</script><!-- c --><img src=p alt=x><noscript><b>a</b></noscript>", "a"},
		"hidden":         {`<div style="DISPLAY: none !important"><div>x</div>y</div><span class="a preheader">z</span><p hidden>w<p>a`, "a"},
		"flattened":      {`<div style="max-height:0;overflow:hidden">x</div><div style="height:0;font-size:0">a</div>`, "a"},
		"unclosed":       {`<div><span style="opacity:0">x</div>a`, "a"},
		"padding":        {"a&zwnj;&nbsp;&#847;&zwnj;&nbsp;&shy;b می&zwnj;روم", "a b می\u200Cروم"},
		"links":          {`<a href="https://x.org/a">plan</a> <a href="http://x.org/">x.org</a> <a href="mailto:a@x">Ada</a><a href="https://x.org"><img></a>`, "plan <https://x.org/a> x.org Ada"},
		"Gmail inline":   {`<div class="gmail_quote">Ben wrote:<blockquote>a<blockquote>b</blockquote></blockquote>c</div>`, "Ben wrote:\n> a\n>> b\nc"},
		"indent":         {`<blockquote style="margin:0 0 0 40px;border:none">a</blockquote>`, "a"},
		"Outlook":        {`a<div id="divRplyFwdMsg">From: Ben</div><div>b</div>`, "a\n> From: Ben\n> b"},
		"Yahoo":          {`<div class="yahoo_quoted">b</div>a`, "> b\na"},
		"beyond a limit": {strings.Repeat("<font>", 2*maxDepth) + "<style>p{}</style>a", "a"},
	} {
		if got := Convert(c.html, true); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	if got := Convert(`<a href="https://x.org/a">plan</a>`, false); got != "plan" {
		t.Errorf("without links: got %q", got)
	}
}

func TestHiddenText(t *testing.T) {
	for name, c := range map[string]struct{ html, text, hidden string }{
		"not displayed":   {`<div style="display:none">x<b>y</b><p>z<style>p{}</style></div>a`, "a", "xy z"},
		"no prose":        {`<title>t</title><script>s</script><!-- c -->a`, "a", ""},
		"second layout":   {`<p hidden>a</p><p hidden>x</p><p> a</p>`, "a", "x"},
		"no size":         {`<div style="font-size:0">x <b style="font-size:2em">y</b> <b style="font-size:9pt">a</b></div>`, "x y a", "x y"},
		"white on white":  {`<font color="#FEFEFE">x</font> <b style="color:rgba(0,0,0,0)">y</b> a`, "x y a", "x y"},
		"black on black":  {`<td bgcolor=black><b style="color:rgb(1, 2, 3);background:transparent">x</b> <b style="color:#fff">a</b>`, "x a", "x"},
		"on an image":     {`<p style="background-image:url(i);background-color:#fff;color:white">a</p>`, "a", ""},
		"off the screen":  {`<b style="position:absolute;left:-999em">x</b> <b style="margin-left:-20px">a</b>`, "x a", "x"},
		"style sheet":     {`<style>/* } */ .k, b#i {display: none}</style><i class="j K">x</i> <b id=i>y</b> <b>a</b>`, "x y a", "x y"},
		"for some screen": {`<style>@media (max-width:9px){.j{color:red} .k{display:none}} .d{background:#000}</style><p class="k d" style="color:#fff">a`, "a", ""},
	} {
		if text, hidden := Read(c.html, false); text != c.text || hidden != c.hidden || Hidden(c.html) != hidden {
			t.Errorf("%s: got %q and hidden %q, want %q and %q", name, text, hidden, c.text, c.hidden)
		}
	}
}

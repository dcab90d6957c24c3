package htmltext

import (
	"cmp"
	"iter"
	"strconv"
	"strings"
)

const (
	// minFontSize is the smallest size that can be read, in pixels.
	minFontSize = 3
	// offScreen is an offset that moves text off the page, in pixels.
	offScreen  = -500
	minOpacity = 0.1
	// minContrast is how much text must differ from its background in at least one colour channel.
	minContrast = 16
)

// A look is the CSS properties that decide whether text can be seen. A zero field is inherited.
type look struct {
	colour, background colour
	size               legibility
	// gone is true if the element is not displayed at all. No element within it can undo that.
	gone bool
}

type legibility uint8

const (
	legible legibility = iota + 1
	tiny
)

// with returns the look of an element whose own look is inner, within an element that has l.
func (l look) with(inner look) look {
	if inner.background == transparent {
		inner.background = 0
	}
	return look{
		colour:     cmp.Or(inner.colour, l.colour),
		background: cmp.Or(inner.background, l.background),
		size:       cmp.Or(inner.size, l.size),
		gone:       l.gone || inner.gone,
	}
}

// conceals reports whether a person could not read text with this look.
func (l look) conceals() bool {
	return l.gone || l.size == tiny || l.colour == transparent || l.colour.blendsInto(l.background)
}

// set applies a CSS declaration.
func (l *look) set(property, value string) {
	switch property {
	case "color":
		l.colour = parseColour(value)
	case "background", "background-color", "background-image":
		if l.background != unknown { // An image covers any colour.
			l.background = cmp.Or(parseColour(value), l.background)
		}
	case "font-size":
		l.setSize(value)
	case "display", "visibility":
		l.gone = l.gone || value == "none" || value == "hidden"
	case "opacity":
		n, unit, ok := parseLength(value)
		l.gone = l.gone || ok && unit == "" && n < minOpacity
	case "left", "top", "right", "text-indent", "margin-left", "margin-top":
		n, unit, _ := parseLength(value)
		l.gone = l.gone || n*cmp.Or(pixels[unit], 1) <= offScreen
	case "clip", "transform":
		clippedAway := strings.HasPrefix(value, "rect(") && strings.Trim(value[len("rect("):], "01px, )") == ""
		l.gone = l.gone || value == "scale(0)" || clippedAway
	}
}

// pixels has the usual size of each unit that is far from one pixel.
var pixels = map[string]float64{"em": 16, "rem": 16, "%": 0.16, "in": 96, "cm": 38, "mm": 3.8, "pc": 16, "ex": 8, "vw": 8}

func (l *look) setSize(value string) {
	n, unit, ok := parseLength(value)
	switch {
	case ok && n*cmp.Or(pixels[unit], 1) < minFontSize:
		l.size = tiny
	case unit != "em" && unit != "%" && value != "inherit": // A relative size within tiny text is still tiny.
		l.size = legible
	}
}

func parseLength(value string) (n float64, unit string, ok bool) {
	unit = strings.TrimLeft(value, "+-.0123456789")
	if len(unit) == len(value) {
		return 0, "", false
	}
	n, err := strconv.ParseFloat(value[:len(value)-len(unit)], 64)
	return n, unit, err == nil
}

// declarations yields the properties and values of a style.
func declarations(style string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for declaration := range strings.SplitSeq(style, ";") {
			property, value, _ := strings.Cut(declaration, ":")
			value, _, _ = strings.Cut(value, "!")
			if !yield(strings.TrimSpace(property), strings.TrimSpace(value)) {
				return
			}
		}
	}
}

// A colour is opaque|0xRRGGBB, or unknown, or transparent. Zero means that no colour is set.
type colour uint32

const (
	unknown colour = iota + 1 // such as an image
	transparent
	opaque colour = 1 << 24
	white         = opaque | 0xFFFFFF
)

func parseColour(value string) colour {
	switch value {
	case "", "inherit", "none":
		return 0
	case "transparent":
		return transparent
	case "white":
		return white
	case "black":
		return opaque
	}
	if channels, ok := strings.CutPrefix(value, "rgb"); ok {
		return parseChannels(strings.FieldsFunc(channels, func(r rune) bool { return strings.ContainsRune("a(), /", r) }))
	}
	hex := strings.TrimPrefix(value, "#")
	if len(hex) == 3 {
		hex = string([]byte{hex[0], hex[0], hex[1], hex[1], hex[2], hex[2]})
	}
	if len(hex) == 6 {
		if n, err := strconv.ParseUint(hex, 16, 24); err == nil {
			return opaque | colour(n)
		}
	}
	return unknown
}

// parseChannels reads the arguments of rgb() or rgba().
func parseChannels(channels []string) (c colour) {
	if len(channels) == 4 {
		alpha, _, _ := parseLength(channels[3])
		if alpha < minOpacity {
			return transparent
		}
		if alpha == 1 {
			channels = channels[:3]
		}
	}
	for _, channel := range channels {
		n, err := strconv.ParseUint(channel, 10, 8)
		if err != nil || len(channels) != 3 {
			return unknown
		}
		c = c<<8 | colour(n)
	}
	return opaque | c
}

// blendsInto reports whether both colours are known and too close to tell apart.
func (c colour) blendsInto(background colour) bool {
	if c&background&opaque == 0 {
		return false
	}
	for shift := 0; shift < 24; shift += 8 {
		a := uint8(c >> shift)
		b := uint8(background >> shift)
		if max(a, b)-min(a, b) >= minContrast {
			return false
		}
	}
	return true
}

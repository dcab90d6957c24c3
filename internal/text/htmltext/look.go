package htmltext

import (
	"cmp"
	"iter"
	"strconv"
	"strings"
)

const (
	// minFontSize is the smallest that can be read, and offScreen an offset that leaves the page, in pixels.
	minFontSize = 3
	offScreen   = -500
	minOpacity  = 0.1
	// minContrast is the least by which some channel of a text must differ from its background.
	minContrast = 16
)

// A look is what decides whether text can be made out. A zero field is inherited.
type look struct {
	colour, background colour
	size               legibility
	gone               bool // nothing within can undo it
}

type legibility uint8

const (
	legible legibility = iota + 1
	tiny
)

// with returns the look of an element that has inner, within one that has l.
func (l look) with(inner look) look {
	if inner.background == transparent {
		inner.background = 0
	}
	return look{cmp.Or(inner.colour, l.colour), cmp.Or(inner.background, l.background), cmp.Or(inner.size, l.size), l.gone || inner.gone}
}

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
		l.gone = l.gone || value == "scale(0)" || strings.HasPrefix(value, "rect(") && strings.Trim(value[len("rect("):], "01px, )") == ""
	}
}

// pixels are the usual sizes of the units that are far from one pixel.
var pixels = map[string]float64{"em": 16, "rem": 16, "%": 0.16, "in": 96, "cm": 38, "mm": 3.8, "pc": 16, "ex": 8, "vw": 8}

func (l *look) setSize(value string) {
	switch n, unit, ok := parseLength(value); {
	case ok && n*cmp.Or(pixels[unit], 1) < minFontSize:
		l.size = tiny
	case unit != "em" && unit != "%" && value != "inherit": // A multiple of nothing is nothing.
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

// A colour is opaque plus 0xRRGGBB, or one of the other constants. The zero colour is not set.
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

func parseChannels(channels []string) (c colour) {
	if len(channels) == 4 {
		if alpha, _, _ := parseLength(channels[3]); alpha < minOpacity {
			return transparent
		} else if alpha == 1 {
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

func (c colour) blendsInto(background colour) bool {
	if c&background&opaque == 0 {
		return false
	}
	for shift := 0; shift < 24; shift += 8 {
		if a, b := uint8(c>>shift), uint8(background>>shift); max(a, b)-min(a, b) >= minContrast {
			return false
		}
	}
	return true
}

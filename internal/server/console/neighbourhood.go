package console

import (
	"fmt"
	"math"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/service"
)

// A subject's neighbourhood is drawn as a fan: the subject at the left, and a row for each person and
// entity. Unlike a ring, that leaves every label a line of its own, also on a phone.
const (
	maxNeighboursOfSort = 7
	hubX                = 12.0
	neighbourX          = 72.0
	neighbourRunes      = 30
	// An edge is between these widths, by its share of the most threads.
	thinnestEdge, thickestEdge = 1.0, 4.5
)

// A neighbourhood is a picture ready for SVG.
type neighbourhood struct {
	Height, HubX, HubY, X float64
	Neighbours            []neighbour
}

// A neighbour is a person or an entity that shares threads with the subject.
type neighbour struct {
	ID model.ID
	// Kind is "person", or that of the entity.
	Kind, Name, Label string
	Threads           int
	Y                 float64
	// Edge is the SVG path from the subject.
	Edge  string
	Width float64
}

func drawNeighbourhood(b *service.Brief) neighbourhood {
	var all []neighbour
	for _, c := range b.People[:min(len(b.People), maxNeighboursOfSort)] {
		all = append(all, neighbour{ID: c.ID, Kind: "person", Name: nameOf(c.Address), Threads: c.Threads})
	}
	for _, e := range b.Related[:min(len(b.Related), maxNeighboursOfSort)] {
		all = append(all, neighbour{ID: e.ID, Kind: e.Kind, Name: e.Name, Threads: e.Threads})
	}
	most := 1
	for _, n := range all {
		most = max(most, n.Threads)
	}
	height := rowHeight * float64(len(all))
	picture := neighbourhood{Height: height, HubX: hubX, HubY: height / 2, X: neighbourX, Neighbours: all}
	const bendX = (hubX + neighbourX) / 2
	for i := range all {
		n := &all[i]
		n.Label = cut(neighbourRunes, strings.TrimPrefix(strings.TrimPrefix(n.Name, "https://"), "http://"))
		n.Y = rowHeight * (float64(i) + 0.5)
		n.Edge = fmt.Sprintf("M%.0f %.1fC%.0f %.1[2]f %.0[3]f %.1f %.0f %.1[4]f", hubX, picture.HubY, bendX, n.Y, neighbourX)
		share := math.Sqrt(float64(n.Threads-1) / float64(max(most-1, 1)))
		n.Width = math.Round(10*(thinnestEdge+share*(thickestEdge-thinnestEdge))) / 10
	}
	return picture
}

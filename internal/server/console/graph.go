package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/service"
)

// The reply graph is drawn like `git log --graph`: a row for each message, in reading
// order, and a new lane only where the thread forks. The rows of other pages are squeezed
// into a band above and below, so the picture has the whole shape and a bounded size.
const (
	rowHeight     = 28.0
	laneWidth     = 14.0
	maxLanesWidth = 84.0 // Lanes move closer together to fit this.
	minBandHeight = 36.0
	maxBandHeight = 140.0
	squeezedRow   = 4.0
	margin        = 14.0
	labelRunes    = 26
	runeWidth     = 7.0
)

// A node is a message, or the placeholder of one that is absent.
type node struct {
	// Reply is the message, or for a placeholder, the first message that answers it.
	*lookup.Reply
	Absent bool
	X, Y   float64
	Label  string

	// index is the Reply's in its thread.
	index   int
	parent  *node
	replies int
	lane    int
}

// A band stands for the messages before or after the page.
type band struct {
	Y, Height   float64
	Label, Link string
}

// A picture is a thread's reply graph, ready for SVG.
type picture struct {
	Height, LabelX float64
	// Nodes are those of the page.
	Nodes []*node
	Bands []band
	// These SVG paths have the edges that headers state, those inferred from quotes, and those to placeholders.
	Stated, Inferred, ToAbsent string
}

// nodesOf returns the rows of a thread. Every parent comes before its replies.
func nodesOf(messages []lookup.Reply) (nodes []*node) {
	stored := map[model.ID]*node{}
	absent := map[string]*node{}
	for i := range messages {
		m := &messages[i]
		n := &node{Reply: m, index: i, parent: stored[m.ParentID]}
		if name := m.MissingParent; name != "" {
			if absent[name] == nil {
				absent[name] = &node{Reply: m, index: i, Absent: true}
				nodes = append(nodes, absent[name])
			}
			n.parent = absent[name]
		}
		if n.parent != nil {
			n.parent.replies++
		}
		nodes = append(nodes, n)
		stored[m.ID] = n
	}
	return nodes
}

// assignLanes reserves each node's lane until its last reply, which takes the lane over.
func assignLanes(nodes []*node) (lastLane int) {
	var repliesLeft []int // By lane, the replies still to come.
	for _, n := range nodes {
		if n.parent != nil {
			n.lane = n.parent.lane
			repliesLeft[n.lane]--
		}
		for n.lane < len(repliesLeft) && repliesLeft[n.lane] > 0 {
			n.lane++
		}
		if n.lane == len(repliesLeft) {
			repliesLeft = append(repliesLeft, 0)
		}
		repliesLeft[n.lane] = n.replies
	}
	return len(repliesLeft) - 1
}

func draw(c *service.Conversation, pages pager) (p picture) {
	nodes := nodesOf(c.Messages)
	lastLane := float64(assignLanes(nodes))
	step := min(laneWidth, maxLanesWidth/max(lastLane, 1))
	p.LabelX = 2*margin + lastLane*step
	rowOf := func(index int) int {
		row, _ := slices.BinarySearchFunc(nodes, index, func(n *node, index int) int { return n.index - index })
		return row
	}
	start := rowOf(c.Start)
	end := rowOf(c.End)
	p.Nodes = nodes[start:end]
	p.squeeze(nodes[:start], number(c.Start)+" earlier", pages.Previous)
	p.stack(p.Nodes, rowHeight)
	p.squeeze(nodes[end:], number(len(c.Messages)-c.End)+" later", pages.Next)
	for _, n := range nodes {
		n.X = margin + float64(n.lane)*step
		n.Label = cut(labelRunes-int(p.LabelX/runeWidth), nameOf(n.From))
	}
	p.connect(nodes)
	return p
}

// stack places nodes below those so far, in rows of the given height.
func (p *picture) stack(nodes []*node, height float64) {
	for _, n := range nodes {
		n.Y = p.Height + height/2
		p.Height += height
	}
}

// squeeze places the nodes of other pages in one band.
func (p *picture) squeeze(nodes []*node, label, link string) {
	if len(nodes) == 0 {
		return
	}
	rows := float64(len(nodes))
	height := min(max(rows*squeezedRow, minBandHeight), maxBandHeight)
	p.Bands = append(p.Bands, band{Y: p.Height, Height: height, Label: label, Link: link})
	p.stack(nodes, height/rows)
}

// connect runs each edge down its parent's lane, and bends it into the reply.
func (p *picture) connect(nodes []*node) {
	var stated, inferred, toAbsent strings.Builder
	reached := map[*node]float64{} // How far down each parent's line is drawn. Drawing it twice would fill its dashes.
	for _, n := range nodes {
		if n.parent == nil {
			continue
		}
		path := &stated
		if n.parent.Absent {
			path = &toAbsent
		} else if n.ParentInferred {
			path = &inferred
		}
		x := n.parent.X
		y := max(n.parent.Y, reached[n.parent])
		bend := max(y, n.Y-rowHeight/2)
		fmt.Fprintf(path, "M%.1f %.1fV%.1fQ%.1[1]f %.1[4]f %.1f %.1[4]f", x, y, bend, n.Y, n.X)
		reached[n.parent] = bend
	}
	p.Stated = stated.String()
	p.Inferred = inferred.String()
	p.ToAbsent = toAbsent.String()
}

package lease

import (
	"cmp"
	"maps"
	"path"
	"slices"
)

// moveMargin is how many fewer leases of a kind a member must have than the holder for one to move to it.
// With a margin of 1, a lease would go back and forth.
const moveMargin = 2

// A share is the leases of one kind that one member has. The kind of "source/work" is "source".
type share struct{ member, kind string }

// assignLeases gives each free lease to the least loaded member that wants it. For a lease that ought
// to move, to a command or to a daemon with a lighter load, it names the next holder.
func (r *roster) assignLeases() {
	r.dropUnwanted()
	load := map[share]int{}
	for name, state := range r.Leases {
		load[share{cmp.Or(state.Next, state.Holder), path.Dir(name)}]++
	}
	candidates := r.candidates()
	for _, name := range slices.Sorted(maps.Keys(candidates)) {
		kind := path.Dir(name)
		loadOf := func(id string) int {
			if r.Members[id].isCommand() {
				return -moveMargin // A command takes the lease from any daemon, but not from another command.
			}
			return load[share{id, kind}]
		}
		best := slices.MinFunc(candidates[name], func(a, b string) int { return cmp.Compare(loadOf(a), loadOf(b)) })
		state := r.Leases[name]
		switch {
		case state == nil:
			r.grant(name, best)
			load[share{best, kind}]++
		case state.Next == "" && loadOf(best)+moveMargin <= loadOf(state.Holder):
			state.Next = best
			load[share{state.Holder, kind}]--
			load[share{best, kind}]++
		}
	}
}

// dropUnwanted frees the leases, and calls off the moves, whose member has gone or no longer wants them.
func (r *roster) dropUnwanted() {
	for name, state := range r.Leases {
		if !r.Members[state.Holder].wants(name) {
			delete(r.Leases, name)
		} else if !r.Members[state.Next].wants(name) {
			state.Next = ""
		}
	}
}

// candidates returns, by lease, the sorted ids of the members that want it.
func (r *roster) candidates() map[string][]string {
	candidates := map[string][]string{}
	for _, id := range slices.Sorted(maps.Keys(r.Members)) {
		for _, name := range r.Members[id].Wants {
			candidates[name] = append(candidates[name], id)
		}
	}
	return candidates
}

func (r *roster) grant(name, id string) {
	r.Grants++
	r.Leases[name] = &leaseState{Holder: id, Grant: r.Grants}
}

package lease

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/skein/skein/internal/store"
)

// incarnation tells this process from an earlier one with the same PID, as in a restarted container.
var incarnation = rand.Text()

// A Process is a daemon or a command on the roster.
type Process struct {
	Host        string `json:"host"`
	PID         int    `json:"pid"`
	Incarnation string `json:"life"`
	// Address is empty for a command.
	Address string `json:"address,omitempty"`
	// Model is empty until the process has opened one.
	Model  string        `json:"model,omitempty"`
	Length time.Duration `json:"length"`
}

func thisProcess(address string, length time.Duration) Process {
	host, _ := os.Hostname() // Without one, a restart waits for the old leases to run out.
	return Process{Host: host, PID: os.Getpid(), Incarnation: incarnation, Address: address, Length: length}
}

func (p Process) String() string { return fmt.Sprintf("%s pid %d", p.Host, p.PID) }

func (p Process) isCommand() bool { return p.Address == "" }

// seesEnded reports whether other ran on p's machine and has ended. It can be wrong if two
// machines share a name. The other process then loses its leases once, as after a long pause.
func (p Process) seesEnded(other Process) bool {
	if p.Host == "" || p.Host != other.Host {
		return false
	}
	if p.PID == other.PID {
		return p.Incarnation != other.Incarnation
	}
	found, err := os.FindProcess(other.PID)
	if err != nil {
		return true
	}
	defer found.Release() //nolint:errcheck // Only a second release fails.
	return errors.Is(found.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// A Holder is a process with the names of its leases.
type Holder struct {
	Process
	// Seen is its last renewal, by its own clock.
	Seen   time.Time
	Leases []string
}

// Silent reports whether the process has probably died, and no other was there to expel it.
func (h Holder) Silent(now time.Time) bool { return now.Sub(h.Seen) > 2*loneRenewal+h.Length }

// Holders returns the processes on the roster, by host and PID.
func Holders(ctx context.Context, system store.Reader) ([]Holder, error) {
	r, err := readRoster(ctx, system)
	if err != nil {
		return nil, err
	}
	var holders []Holder
	for id, e := range r.Members {
		held := slices.Sorted(maps.Keys(r.Leases))
		held = slices.DeleteFunc(held, func(name string) bool { return r.Leases[name].Holder != id })
		holders = append(holders, Holder{e.Process, e.Seen, held})
	}
	slices.SortFunc(holders, func(a, b Holder) int { return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.PID, b.PID)) })
	return holders, nil
}

// Taken reports whether a process that seems to be alive holds the named lease.
func Taken(ctx context.Context, system store.Reader, name string) (bool, error) {
	holders, err := Holders(ctx, system)
	if err != nil {
		return false, err
	}
	self := thisProcess("", 0)
	return slices.ContainsFunc(holders, func(h Holder) bool {
		return slices.Contains(h.Leases, name) && !h.Silent(time.Now()) && !self.seesEnded(h.Process)
	}), nil
}

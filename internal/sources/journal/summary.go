package journal

// A Summary counts what became of the items that were read. It is the stored form of
// sink.Summary, and converts to and from it, so the compiler keeps the two alike.
type Summary struct {
	New       int `json:"new"`
	Updated   int `json:"updated"`
	Unchanged int `json:"unchanged"`
	Rejected  int `json:"rejected"`
	Held      int `json:"held,omitempty"`
	Forgotten int `json:"forgotten,omitempty"`
	LeftOut   int `json:"left_out,omitempty"`
	Memories  int `json:"memories,omitempty"`
	Policies  int `json:"policies,omitempty"`
}

package sources

import (
	"sync"

	"github.com/skein/skein/connectors"
)

// Retrievers opens sources as they are needed to fetch messages again, and keeps them open.
// They are apart from those that sync, so that neither waits for the other.
type Retrievers struct {
	// Find returns the settings of the named source, or nil.
	Find    func(name string) *Settings
	Options Options

	mu     sync.Mutex
	opened map[string]Source
}

// Open returns a source's retriever, or nil if there is no such source or it has none.
func (r *Retrievers) Open(name string) (connectors.Retriever, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	source, isOpen := r.opened[name]
	if !isOpen {
		settings := r.Find(name)
		if settings == nil {
			return nil, nil
		}
		source = settings.open(r.Options)
	}
	if broken, ok := source.Connector.(brokenConnector); ok {
		return nil, broken.err // It is not kept, since the user may yet provide its secret.
	}
	if r.opened == nil {
		r.opened = map[string]Source{}
	}
	r.opened[name] = source
	retriever, _ := source.Connector.(connectors.Retriever)
	return retriever, nil
}

// Close closes the sources' connections.
func (r *Retrievers) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, source := range r.opened {
		Set{source}.Close()
	}
	r.opened = nil
}

package store

// A MissingError says that there is no store where one was expected.
type MissingError struct {
	Location string
	// EmptyFile says that a file is there, with nothing in it. It may have held a store.
	EmptyFile bool
}

func (e *MissingError) Error() string {
	if e.EmptyFile {
		return "the file " + e.Location + " is empty, and holds no store"
	}
	return "there is no store at " + e.Location
}

package forget

// An Effect counts what a forgetting or a rollback changes.
type Effect struct {
	Messages         int `json:"messages_removed"`
	Attachments      int `json:"attachments_removed"`
	Held             int `json:"messages_held"`
	Redacted         int `json:"messages_redacted" doc:"Those that quoted the forgotten words, or named the person."`
	Sightings        int `json:"sightings_withdrawn" doc:"Of messages that are not removed."`
	Memories         int `json:"memories_removed"`
	MemoriesHeld     int `json:"memories_held"`
	MemoriesRedacted int `json:"memories_redacted"`
	MemoriesRestored int `json:"memories_restored" doc:"Those that are current again."`
	Rejects          int `json:"rejects_removed"`
	Links            int `json:"links_removed" doc:"Between a person's handles."`
}

// A Count is one of an effect's numbers.
type Count struct {
	Name string
	N    int
}

// Counts returns the effect as people read it.
func (e Effect) Counts() []Count {
	return []Count{
		{"messages removed", e.Messages},
		{"attachments removed", e.Attachments},
		{"messages held", e.Held},
		{"messages redacted", e.Redacted},
		{"sightings withdrawn", e.Sightings},
		{"memories removed", e.Memories},
		{"memories held", e.MemoriesHeld},
		{"memories redacted", e.MemoriesRedacted},
		{"memories restored", e.MemoriesRestored},
		{"rejects removed", e.Rejects},
		{"links removed", e.Links},
	}
}

// add counts a step, which changes messages alone.
func (e *Effect) add(step Effect) {
	e.Messages, e.Attachments, e.Held = e.Messages+step.Messages, e.Attachments+step.Attachments, e.Held+step.Held
	e.Redacted, e.Sightings = e.Redacted+step.Redacted, e.Sightings+step.Sightings
}

// A Report sets an effect beside its prediction. They differ where something was written in between.
type Report struct {
	ID         string  `json:"id" doc:"The run under which the audit log has it."`
	Collection string  `json:"collection"`
	Action     string  `json:"action"`
	Predicted  Effect  `json:"predicted"`
	Observed   *Effect `json:"observed,omitempty" doc:"Absent from a dry run."`
}

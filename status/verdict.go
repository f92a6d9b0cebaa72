package status

import "time"

// State is where a pod stands.
type State string

// The states.
const (
	// Starting is a pod with no error, however slow.
	Starting State = "Starting"
	// Recovering is a pod with an error that is still within its grace.
	Recovering State = "Recovering"
	// Ready is a pod that is running and ready.
	Ready State = "Ready"
	// Succeeded is a pod whose app containers are done.
	Succeeded State = "Succeeded"
	// Failed is a pod that ended badly, is past its grace, or can never start.
	Failed State = "Failed"
	// Aborted is a pod that was ended by annotation, or deleted before it ended.
	Aborted State = "Aborted"
)

// Verdict is the interpreter's answer for one pod or workload.
type Verdict struct {
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	State     State     `json:"state"`
	Reason    string    `json:"reason,omitempty"`
	Container string    `json:"container,omitempty"`
	Message   string    `json:"message,omitempty"`
	Advice    string    `json:"advice,omitempty"`
	Retryable bool      `json:"retryable"`
	Since     time.Time `json:"since,omitzero"`
	Deadline  time.Time `json:"deadline,omitzero"`
}

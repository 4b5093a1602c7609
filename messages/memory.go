package messages

import "time"

// Memory is something that an agent was asked to keep, under its writer's label.
type Memory struct {
	// Audience is whose it is: AGENT:owner, AGENT:CHANNEL:person:ID or AGENT:CHANNEL:group:ID.
	Audience string    `json:"audience"`
	Key      string    `json:"key"`
	Label    Label     `json:"label"`
	Content  string    `json:"content"`
	Tags     []string  `json:"tags,omitzero"`
	Saved    time.Time `json:"saved"`
}

// StoredMemory is a memory and its place in the search index.
type StoredMemory struct {
	Memory
	Slot  int `json:"slot"`
	Terms int `json:"terms"`
}

// MemoryTally sums up one audience's memories at one level.
type MemoryTally struct {
	Count    int `json:"count"`
	Terms    int `json:"terms"`
	NextSlot int `json:"next_slot"`
	// SavedUp counts what sessions at this level have saved at higher ones.
	SavedUp int `json:"saved_up,omitzero"`
}

// The gateway's methods for memories.
const (
	ListMemories Method[MemoryQuery, MemoryPage] = "memory.list"
	DeleteMemory Method[MemoryRef, Memory]       = "memory.delete"
)

// MemoryQuery pages through the memories of one audience, or of all.
type MemoryQuery struct {
	Audience string `json:"audience,omitzero"`
	From     string `json:"from,omitzero"` // the last page's Next
}

// MemoryPage is some memories. Next is empty on the last page.
type MemoryPage struct {
	Memories []Memory `json:"memories"`
	Next     string   `json:"next,omitzero"`
}

// MemoryRef names a memory.
type MemoryRef struct {
	Key      string `json:"key"`
	Audience string `json:"audience,omitzero"` // default: the owner's, with the default agent
	Level    Level  `json:"level,omitzero"`    // needed if the key is at several levels
}

// OwnersMemory names the memories that the owner's private conversations with an agent share.
func OwnersMemory(agent string) string { return agent + ":owner" }

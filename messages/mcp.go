package messages

// MCPTool is what a server says of one of its tools, for the owner to judge.
type MCPTool struct {
	Name           string `json:"name"`
	Description    string `json:"description"`
	ClaimsReadOnly bool   `json:"claims_read_only"`
}

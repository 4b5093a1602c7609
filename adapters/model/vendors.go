package model

import "triggerfish/messages"

// vendor is how one service departs from its wire format. A service that is
// not listed has the zero value.
type vendor struct {
	// readsPDF says that the OpenAI wire's "file" parts are understood.
	readsPDF bool
	// marksCache is the prefix of the models that cache only what is marked.
	marksCache string
	// maxTokens is sent where the service's own default would cut replies short.
	maxTokens int
	// faults gives the meaning of the service's own error codes.
	faults map[string]messages.Fault
}

func vendorNamed(name string) vendor {
	switch name {
	case "openai":
		return vendor{readsPDF: true}
	case "openrouter":
		// Its 403 is a moderation verdict, and says nothing of the key.
		return vendor{readsPDF: true, marksCache: "anthropic/", faults: map[string]messages.Fault{"403": messages.BadRequest}}
	case "zenmux":
		return vendor{readsPDF: true, marksCache: "anthropic/"}
	case "fireworks":
		return vendor{maxTokens: 16384}
	case "zai":
		return vendor{faults: map[string]messages.Fault{
			"1113": messages.KeyRejected, "1211": messages.NoSuchModel, "1261": messages.Overflow,
		}}
	default:
		return vendor{}
	}
}

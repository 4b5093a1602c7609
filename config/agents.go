package config

import "triggerfish/messages"

func resolveAgents(models Models) Agents {
	agent := Agent{ID: messages.DefaultName, Name: "Triggerfish", Model: models.Primary, Ceiling: messages.Restricted}
	return Agents{Default: agent.ID, ByID: map[string]Agent{agent.ID: agent}}
}

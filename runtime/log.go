package runtime

import (
	"context"
	"log/slog"

	"triggerfish/messages"
)

// logEvent writes the events that an operator wants to know of, and none of
// the words in them.
func logEvent(log *slog.Logger, event messages.Event) {
	verbose := log.Enabled(context.Background(), slog.LevelDebug)
	switch e := event.(type) {
	case messages.Health:
		switch e.Condition {
		case messages.Healthy:
			log.Info("healthy", "part", e.Name)
		case messages.Degraded, messages.Down:
			log.Error("unhealthy", "part", e.Name, "cause", e.Cause, "advice", e.Advice)
		}
	case messages.LabelRose:
		log.Info("label rose", "session", e.Session, "to", e.Rise.To.String())
	case messages.Decided:
		if e.Verdict.Refuses() {
			log.Warn("refused", "session", e.Session, "flow", e.Flow, "name", e.Name, "label", e.Label.String(), "verdict", e.Verdict)
		}
	case messages.ModelCalled:
		if e.Fault != "" {
			log.Warn("model call failed", "session", e.Session, "model", e.Model.String(), "fault", e.Fault)
		} else if verbose {
			log.Debug("model call", "session", e.Session, "model", e.Model.String(), "took", e.Took, "input", e.Usage.Input, "output", e.Usage.Output)
		}
	case messages.TurnEnded:
		if verbose {
			log.Debug("turn ended", "session", e.Session, "outcome", e.Outcome, "took", e.Took)
		}
	}
}

package runtime

import (
	"context"
	"log/slog"

	"triggerfish/adapters/logging"
	"triggerfish/messages"
)

// logEvent writes the events that an operator wants to know of, and none of
// the words in them.
func logEvent(log *slog.Logger, event messages.Event) {
	verbose := log.Enabled(context.Background(), slog.LevelDebug)
	if log.Enabled(context.Background(), logging.LevelTrace) {
		traceEvent(log, event)
	}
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

// traceEvent writes each step of a turn, so that one can see where it stands. A
// tool is named only by the gate's decision: a model may have made the name up.
func traceEvent(log *slog.Logger, event messages.Event) {
	trace := func(what string, session messages.SessionID, more ...any) {
		log.With("session", session).Log(context.Background(), logging.LevelTrace, what, more...)
	}
	switch e := event.(type) {
	case messages.MessageAccepted:
		trace("message accepted", e.Session, "seq", e.Seq)
	case messages.TurnStarted:
		trace("turn started", e.Session, "seq", e.Seq)
	case messages.Decided:
		if !e.Verdict.Refuses() {
			trace("gate", e.Session, "flow", e.Flow, "name", e.Name, "label", e.Label.String(), "verdict", e.Verdict)
		}
	case messages.ToolReturned:
		trace("tool returned", e.Session, "bytes", len(e.Result.Text), "failed", e.Result.Failed)
	case messages.TurnPaused:
		trace("waiting for approval", e.Session, "seq", e.Seq)
	case messages.TextWithdrawn:
		trace("stream restarted", e.Session, "seq", e.Seq)
	}
}

package gateway

import (
	"context"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"triggerfish/messages"
)

const (
	// maxActivities is how many go in a frame. A client that falls further behind misses some.
	maxActivities = 1000
	// gatherFor keeps a busy daemon from spending its time on its own picture.
	gatherFor = 50 * time.Millisecond
)

// activityFrame is one message on /events.
type activityFrame struct {
	Events []messages.Activity `json:"events"`
	// Full says that events may have been left out after these.
	Full bool `json:"full,omitzero"`
}

func (s *Server) serveEvents(w http.ResponseWriter, r *http.Request) { s.upgrade(w, r, s.tellActivity) }

func (s *Server) tellActivity(client socket) {
	queue := make(chan messages.Activity, maxActivities)
	s.mu.Lock()
	s.onlookers[queue] = struct{}{}
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.onlookers, queue)
	}()
	connected := client.ws.CloseRead(s.closed)
	frame := activityFrame{Events: []messages.Activity{}} // the first says that the stream is on
	for {
		ctx, cancel := context.WithTimeout(connected, patience)
		err := wsjson.Write(ctx, client.ws, frame)
		if cancel(); err != nil {
			return
		}
		select {
		case <-connected.Done():
			return
		case <-s.closing.Done():
			client.hangUp(websocket.StatusGoingAway, stoppingReason)
			return
		case first := <-queue:
			time.Sleep(gatherFor)
			frame = activityFrame{Events: append(frame.Events[:0], first), Full: len(queue) == maxActivities}
			for range len(queue) {
				frame.Events = append(frame.Events, <-queue)
			}
		}
	}
}

// ObserveActivity queues an event for the clients of /events. It never blocks.
func (s *Server) ObserveActivity(event messages.Event) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if len(s.onlookers) == 0 {
		return
	}
	if activity := activityOf(event); activity.Kind != "" {
		activity.At = time.Now()
		for queue := range s.onlookers {
			select {
			case queue <- activity:
			default:
			}
		}
	}
}

func activityOf(event messages.Event) (none messages.Activity) {
	switch e := event.(type) {
	case messages.MessageAccepted:
		return messages.Activity{Kind: "message", Session: e.Session, From: e.From}
	case messages.ToolReturned:
		return messages.Activity{Kind: "tool", Session: e.Session, Name: e.Result.Tool}
	case messages.LabelRose:
		return messages.Activity{Kind: "label", Session: e.Session, Label: e.Rise.To}
	case messages.SessionRenewed:
		return messages.Activity{Kind: "renewed", Session: e.Session, Label: e.Label}
	case messages.TurnPaused:
		return messages.Activity{Kind: "approval", Session: e.Session, State: "asked"}
	case messages.ApprovalClosed:
		return messages.Activity{Kind: "approval", Name: e.ID, State: "closed"}
	case messages.TurnEnded:
		return messages.Activity{Kind: "turn", Session: e.Session, State: string(e.Outcome), Label: e.Reply.Label}
	case messages.Decided:
		if e.Verdict.Refuses() {
			return messages.Activity{Kind: "refused", Session: e.Session, Name: e.Name, State: string(e.Verdict), Label: e.Label}
		}
	case messages.Health:
		return messages.Activity{Kind: "health", Name: e.Name, State: string(e.Condition)}
	case messages.ActorRestarted:
		return messages.Activity{Kind: "restart", Name: e.Kind + "/" + e.Name}
	case messages.TeamChanged:
		return messages.Activity{Kind: "team", Name: e.Team, State: string(e.State)}
	case messages.RunEnded:
		return messages.Activity{Kind: "run", Session: e.Session, Name: e.Job, State: string(e.Outcome)}
	}
	return none
}

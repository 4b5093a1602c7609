package team

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"triggerfish/messages"
)

func slowWorker(_ context.Context, role, heard string) (messages.ModelReply, error) {
	switch {
	case heard == "make a team":
		args, err := json.Marshal(pair())
		return messages.ModelReply{Calls: []messages.ToolCall{{ID: "1", Name: "team_create", Args: string(args)}}}, err
	case role == "worker":
		time.Sleep(time.Minute)
		return say("FINDINGS")
	case role == "lead":
		return relay(heard)
	}
	return say(heard)
}

func TestACreatorCannotBeDeletedWhileItsTeamWorks(t *testing.T) {
	onRig(t, slowWorker, func(t *testing.T, r *rig) {
		in, _ := r.sessions.Open("", "")
		in.Text = "make a team"
		r.check(r.sessions.Deliver(t.Context(), in))
		r.settle()
		main := messages.SessionRef{Session: "main"}
		if _, err := r.sessions.Delete(t.Context(), main); err == nil || !strings.Contains(err.Error(), "disband") {
			t.Errorf("deleting it: %v", err)
		}
		time.Sleep(2 * time.Minute)
		if told := r.told(); !strings.Contains(told, "FINDINGS") {
			t.Errorf("the creator was told %q", told)
		}
		_, err := r.sessions.Delete(t.Context(), main)
		r.check(err)
	})
}

func TestATeamThatTheConfigPausedGoesOnOnceItIsMended(t *testing.T) {
	onRig(t, slowWorker, func(t *testing.T, r *rig) {
		r.create(pair())
		mended := r.world.Load()
		broken, cfg := *mended, *mended.Config
		broken.Config, cfg.Channels = &cfg, nil
		r.world.Store(&broken)
		r.after(70*time.Second, messages.TeamPaused)
		r.world.Store(mended)
		_, err := r.Resume(t.Context(), messages.TeamOrder{Team: r.id})
		r.check(err)
		if r.after(20*time.Minute, messages.TeamCompleted); !strings.Contains(r.told(), "FINDINGS") {
			t.Errorf("the creator was told %q", r.told())
		}
	})
}

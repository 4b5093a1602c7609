package runtime

import (
	"context"
	"os"
	"strings"

	"triggerfish/adapters/gateway"
	"triggerfish/config"
	"triggerfish/messages"
)

// handleCalls says who answers each method of /rpc.
func (d *daemon) handleCalls() {
	g := d.gateway
	gateway.Handle(g, messages.GetStatus, d.status)
	gateway.Handle(g, messages.Shutdown, d.requestShutdown)
	gateway.Handle(g, messages.ReloadConfig, d.reload)
	gateway.Handle(g, messages.ListSessions, d.sessions.List)
	gateway.Handle(g, messages.RecentSessions, d.recentSessions)
	gateway.Handle(g, messages.ListSkills, d.listSkills)
	gateway.Handle(g, messages.ListCommands, listCommands)
	gateway.Handle(g, messages.GetSession, d.sessions.Get)
	gateway.Handle(g, messages.GetHistory, d.sessions.History)
	gateway.Handle(g, messages.DeleteSession, d.sessions.Delete)
	gateway.Handle(g, messages.TidyStore, d.tidy)
	gateway.Handle(g, messages.WriteBackup, d.backUp)
	gateway.Handle(g, messages.GetCanvas, d.sessions.Canvas)
	gateway.Handle(g, messages.OpenTidepool, g.OpenTidepool)
	gateway.Handle(g, messages.GetTree, d.picture)
	gateway.Handle(g, messages.RenderMarkdown, renderMarkdown)
	gateway.Handle(g, messages.SendSession, d.sendToSession)
	gateway.Handle(g, messages.CreateTeam, d.teams.Create)
	gateway.Handle(g, messages.ListTeams, d.teams.List)
	gateway.Handle(g, messages.GetTeam, d.teams.Status)
	gateway.Handle(g, messages.MessageTeam, d.teams.Message)
	gateway.Handle(g, messages.ResumeTeam, d.teams.Resume)
	gateway.Handle(g, messages.DisbandTeam, d.teams.Disband)
	gateway.Handle(g, messages.AddJob, d.triggers.Add)
	gateway.Handle(g, messages.ListJobs, d.triggers.List)
	gateway.Handle(g, messages.DeleteJob, d.triggers.Delete)
	gateway.Handle(g, messages.JobHistory, d.triggers.History)
	gateway.Handle(g, messages.FireJob, d.triggers.Fire)
	gateway.Handle(g, messages.ListApprovals, d.sessions.Approvals)
	gateway.Handle(g, messages.AnswerApproval, d.sessions.Answer)
	gateway.Handle(g, messages.ListMemories, d.memories.List)
	gateway.Handle(g, messages.DeleteMemory, d.deleteMemory)
	gateway.Handle(g, messages.ListPairs, d.channels.Acquaintances)
	gateway.Handle(g, messages.ApprovePair, d.pair)
	gateway.Handle(g, messages.GetUsage, d.ledger.Usage)
	gateway.Handle(g, messages.ListAudit, d.listAudit)
	gateway.Handle(g, messages.VerifyAudit, d.audit.Verify)
}

func (d *daemon) status(context.Context, messages.None) (messages.Status, error) {
	cfg := d.config()
	return messages.Status{
		Version: messages.Version, PID: os.Getpid(), Started: d.started, Gateway: d.gateway.Addr(),
		Model: cfg.Models.Primary, Load: d.load(), Health: d.parts(), Warnings: append([]string{}, cfg.Warnings...),
	}, nil
}

func (d *daemon) load() messages.Load {
	sessions, inHand := d.sessions.Load()
	teams, members := d.teams.Load()
	return messages.Load{Teams: teams, Members: members, Sessions: sessions, Inbox: inHand, Outbox: d.channels.Waiting(), Commits: d.store.Waiting()}
}

func (d *daemon) requestShutdown(context.Context, messages.None) (messages.None, error) {
	d.shutdown()
	return messages.None{}, nil
}

func (d *daemon) pair(ctx context.Context, approval messages.PairingApproval) (messages.Acquaintance, error) {
	return d.channels.Pair(ctx, approval, func(change config.Change) error {
		if err := config.Edit(d.dir, change); err != nil {
			return err
		}
		_, err := d.reload(ctx, messages.None{})
		return err
	})
}

func (d *daemon) sendToSession(ctx context.Context, message messages.SessionMessage) (messages.None, error) {
	return messages.None{}, d.sessions.Send(ctx, message, d.teams.Open)
}

// listAudit takes a conversation's name too. An id need not exist, as records outlast their session.
func (d *daemon) listAudit(ctx context.Context, query messages.AuditQuery) ([]messages.AuditRecord, error) {
	if query.Session != "" && !strings.Contains(string(query.Session), ":") {
		info, err := d.sessions.Get(ctx, messages.SessionRef{Session: query.Session})
		if err != nil {
			return nil, err
		}
		query.Session = info.ID
	}
	return d.audit.List(ctx, query)
}

func (d *daemon) deleteMemory(ctx context.Context, ref messages.MemoryRef) (messages.Memory, error) {
	if ref.Audience == "" {
		ref.Audience = messages.OwnersMemory(d.config().Agents.Default)
	}
	return d.memories.Delete(ctx, ref)
}

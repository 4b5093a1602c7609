package chaos

import (
	"slices"
	"strings"
	"time"

	"triggerfish/messages"
	"triggerfish/test/harness"
)

func must[P, R any](w *world, method messages.Method[P, R], params P) R {
	w.t.Helper()
	result, err := call(w.t.Context(), w, method, params)
	if err != nil {
		w.t.Fatal(err)
	}
	return result
}

// verify lets the daemon finish, and then holds it to each promise.
func (w *world) verify() {
	w.settle()
	w.mu.Lock()
	defer w.mu.Unlock()
	heard, transcripts := w.heardOnTelegram(), w.transcripts()
	counts, unknown := map[string]int{}, 0
	for _, t := range w.accepted {
		counts[t.door]++
		done := "done " + t.tag + "."
		if answered := strings.Count(transcripts.answers[t.where()], done); t.where() != "" && answered != 1 {
			w.t.Errorf("%+v was answered %d times", t, answered)
		}
		switch {
		case t.door == "telegram" && !strings.Contains(heard[t.place], done), t.where() == "" && w.notified[t.tag] == 0:
			w.t.Errorf("%+v never reached its person", t)
		case t.kind == "team" && strings.Count(transcripts.news[t.where()], done) != 1:
			w.t.Errorf("the creator of %+v did not hear its result once", t)
		case t.where() == "" && t.kind == "stamp" && transcripts.runs[t.tag] != 1:
			w.t.Errorf("%+v ran %d times", t, transcripts.runs[t.tag])
		case t.kind == "secret" && transcripts.levels[t.where()] != messages.Confidential:
			w.t.Errorf("%+v left its session at %s", t, transcripts.levels[t.where()])
		}
	}
	for text, calls := range w.stamps {
		if calls > 1 || text == canary {
			w.t.Errorf("the MCP server was called %d times with %q", calls, text)
		}
		if !transcripts.stamped[text] {
			unknown++
		}
	}
	for person, text := range heard {
		if strings.Contains(text, canary) {
			w.t.Errorf("the canary reached %s", person)
		}
	}
	if log := w.home.Log(); strings.Contains(log, canary) || strings.Contains(log, "actor crashed") {
		w.t.Error("the log has the canary, or a crash")
	}
	if rejected := w.model.Rejections(); len(rejected) > 0 {
		w.t.Errorf("the provider rejected %d requests, first: %v", len(rejected), rejected[0])
	}
	if report := must(w, messages.VerifyAudit, messages.None{}); !report.Intact {
		w.t.Errorf("the audit log is damaged: %+v", report)
	}
	w.t.Logf("accepted %v; %d calls with an effect, of which %d were cut short; %d write-downs blocked", counts, len(w.stamps), unknown, transcripts.blocked)
	if len(counts) < 4 || len(w.stamps) == 0 || transcripts.blocked == 0 {
		w.t.Error("some kind of work never ran")
	}
}

// where is the session that answers a task, or "" for a background run.
func (t task) where() messages.SessionID {
	switch t.door {
	case "chat":
		return messages.InTerminal(t.place).Conversation(messages.DefaultName)
	case "telegram":
		return messages.Audience{Channel: "telegram", Chat: t.place, Person: t.place}.Conversation(messages.DefaultName)
	}
	return ""
}

// settle waits until the daemon has had nothing in hand for a while.
func (w *world) settle() {
	quietSince := time.Now()
	for deadline := quietSince.Add(4 * harness.Patience); time.Since(quietSince) < 2*time.Second; time.Sleep(50 * time.Millisecond) {
		status := must(w, messages.GetStatus, messages.None{})
		connecting := slices.ContainsFunc(status.Health, func(h messages.Health) bool {
			return strings.HasPrefix(h.Name, "channel/") && h.Condition != messages.Healthy
		})
		if load := status.Load; connecting || load.Inbox+load.Outbox+load.Teams > 0 {
			if quietSince = time.Now(); quietSince.After(deadline) {
				w.t.Errorf("the daemon never came to rest: %+v", status)
				return
			}
		}
	}
}

func (w *world) heardOnTelegram() map[string]string {
	heard := map[string]string{}
	for _, sent := range w.telegram.Record().Sent() {
		heard[sent.To] += sent.Text + "\n"
	}
	return heard
}

// digest is what the stored sessions hold.
type digest struct {
	answers, news map[messages.SessionID]string // what the model said, and was told
	levels        map[messages.SessionID]messages.Level
	runs          map[string]int  // by tag
	stamped       map[string]bool // the calls that have their result
	blocked       int
}

func (w *world) transcripts() digest {
	d := digest{map[messages.SessionID]string{}, map[messages.SessionID]string{}, map[messages.SessionID]messages.Level{}, map[string]int{}, map[string]bool{}, 0}
	for page := must(w, messages.ListSessions, messages.SessionQuery{}); len(page) > 0; page = must(w, messages.ListSessions, messages.SessionQuery{After: page[len(page)-1].ID}) {
		for _, session := range page {
			d.levels[session.ID] = session.Taint
			for i, entry := range must(w, messages.GetHistory, messages.HistoryQuery{SessionRef: messages.SessionRef{Session: session.ID}}) {
				if task := taskPattern.FindStringSubmatch(entry.Text); i == 0 && task != nil && session.Kind == messages.ScheduledRun {
					d.runs[task[2]]++
				}
				if strings.Contains(entry.Text, canary) && session.Taint < messages.Confidential {
					w.t.Errorf("%s holds the canary at %s", session.ID, session.Taint)
				}
				d.read(session.ID, entry)
			}
		}
	}
	return d
}

func (d *digest) read(id messages.SessionID, entry messages.Entry) {
	switch _, stamped, isStamp := strings.Cut(entry.Text, "stamped "); {
	case entry.Speaker == messages.FromAssistant:
		d.answers[id] += entry.Text
	case entry.Speaker == messages.FromUser:
		d.news[id] += entry.Text
	case entry.Blocked:
		d.blocked++
	case isStamp:
		tag, _, _ := strings.Cut(stamped, `"`)
		d.stamped[tag] = true
	}
}

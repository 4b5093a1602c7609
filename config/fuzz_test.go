package config

import (
	"strings"
	"testing"
	"time"
)

func FuzzCronRunsLaterAndOnTheMinute(f *testing.F) {
	for _, expression := range []string{"30 2 * * *", "*/7 1-3,22 * mar,nov FRI-SUN", "0 0 29 2 *", "@hourly", "0 9 L * 1#2"} {
		f.Add(expression, uint16(1735))
	}
	f.Fuzz(func(t *testing.T, expression string, hours uint16) {
		cron, err := ParseCron(expression, "America/New_York", nil)
		if err != nil {
			return
		}
		after := time.Date(2027, 1, 1, int(hours), 0, 30, 0, time.UTC)
		next := cron.Next(after)
		if next.IsZero() {
			return
		}
		if !next.After(after) || next.Second() != 0 {
			t.Fatalf("after %v comes %v", after, next)
		}
		if again := cron.Next(next.Add(-time.Second)); !again.Equal(next) {
			t.Errorf("%v is due, but a second before it the next is %v", next, again)
		}
	})
}

func FuzzHostHasOneSpelling(f *testing.F) {
	for _, written := range []string{"Example.COM.", "*.bücher.example", "[::ffff:192.0.2.1]:80", "nas.local:8080", "0x7f.1", "*", "a\xffb"} {
		f.Add(written)
	}
	f.Fuzz(func(t *testing.T, written string) {
		entry, err := parsePrivateHost(written)
		if err != nil {
			return
		}
		host, below := strings.CutPrefix(string(entry.Host), "*.")
		if again, err := NormalHost(host); again != host {
			t.Errorf("%q becomes %q: %v", host, again, err)
		}
		if entry.Host.Matches(host) == below || entry.Host.Matches("a."+host) != below || entry.Host.Matches("a"+host) {
			t.Errorf("%q matches the wrong hosts", entry.Host)
		}
	})
}

func FuzzQuietHoursEndWithinADay(f *testing.F) {
	f.Add("22:00-07:00", "", "")
	f.Add("", "7", "24")
	f.Fuzz(func(t *testing.T, span, start, end string) {
		quiet, err := quietFile{Range: span, Start: start, End: end}.parse()
		if err != nil {
			return
		}
		midnight := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
		from := midnight.Add(time.Duration(quiet.From) * time.Minute)
		if over := quiet.End(from); over.Hour()*60+over.Minute() != quiet.To || over.Sub(from) >= 24*time.Hour {
			t.Errorf("%+v end at %v", quiet, over)
		}
	})
}

func FuzzSplitKeyLosesNothing(f *testing.F) {
	for _, key := range []string{"filesystem.paths.~/.ssh/**", `models.providers."my.host".model`, "scheduler.cron.jobs.0.id", ".."} {
		f.Add(key)
	}
	unquoted := strings.NewReplacer(`"`, "", "'", "").Replace
	f.Fuzz(func(t *testing.T, key string) {
		if path := SplitKey(key); unquoted(strings.Join(path, ".")) != unquoted(key) {
			t.Errorf("the path is %q", path)
		}
	})
}

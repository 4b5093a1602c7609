// Package logging writes the daemon's log: one line a record, rotated, and with
// every known secret taken out on the way to the disk.
package logging

import (
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"gopkg.in/natefinch/lumberjack.v2"

	"triggerfish/config"
)

const (
	redacted = "[REDACTED]"
	// A shorter secret is a placeholder, and hiding it would garble every line.
	minSecretBytes = 4
	maxLineBytes   = 64 << 10
)

// LevelTrace is what `debug` adds to `verbose`.
const LevelTrace = slog.LevelDebug - 4

// Log is the log of one daemon. It is safe for concurrent use.
type Log struct {
	file     *lumberjack.Logger
	also     io.Writer
	logger   *slog.Logger
	level    slog.LevelVar
	redactor atomic.Pointer[strings.Replacer]

	configuring sync.Mutex
	forms       map[string]bool // of every secret ever configured
}

// Open starts a log at the normal level, copied to also unless that is nil.
// The file is made, private to the user, with the first record.
func Open(dir config.Dir, also io.Writer) *Log {
	l := &Log{file: &lumberjack.Logger{Filename: dir.Log(), MaxSize: 1, MaxBackups: 10}, also: also, forms: map[string]bool{}}
	l.logger = slog.New(slog.NewTextHandler(sink{l}, &slog.HandlerOptions{Level: &l.level}))
	l.Configure(config.LogNormal, nil)
	return l
}

// Logger writes to the log, and follows later calls of Configure.
func (l *Log) Logger() *slog.Logger { return l.logger }

// Configure sets the level and adds secrets to hide. Earlier secrets stay
// hidden: a call that began before a reload may still fail with one.
func (l *Log) Configure(level config.LogLevel, secrets []string) {
	l.configuring.Lock()
	defer l.configuring.Unlock()
	l.level.Set(threshold(level))
	for _, secret := range secrets {
		if len(secret) >= minSecretBytes {
			for _, form := range spellings(secret) {
				l.forms[form] = true
			}
		}
	}
	// Longest first, so that a secret which begins with another goes whole.
	var pairs []string
	for _, form := range slices.SortedFunc(maps.Keys(l.forms), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, form, redacted)
	}
	l.redactor.Store(strings.NewReplacer(pairs...))
}

// Redact takes every known secret out of text.
func (l *Log) Redact(text string) string { return l.redactor.Load().Replace(text) }

// Close closes the file.
func (l *Log) Close() error { return l.file.Close() }

func threshold(level config.LogLevel) slog.Level {
	switch level {
	case config.LogQuiet:
		return slog.LevelError
	case config.LogVerbose:
		return slog.LevelDebug
	case config.LogDebug:
		return LevelTrace
	default:
		return slog.LevelInfo
	}
}

// spellings lists how a secret can look inside a URL, JSON or a quoted string,
// each as it is and as the log quotes it once more.
func spellings(secret string) []string {
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	asJSON, _ := json.Marshal(secret) // a string always encodes
	forms := []string{
		secret, inner(strconv.Quote(secret)), inner(string(asJSON)),
		url.QueryEscape(secret), url.PathEscape(secret), (&url.URL{Path: secret}).EscapedPath(), url.User(secret).String(),
	}
	for _, form := range forms {
		forms = append(forms, inner(strconv.Quote(form)))
	}
	return forms
}

// sink takes whole records from the handler, one at a time.
type sink struct{ log *Log }

func (s sink) Write(record []byte) (int, error) {
	line := s.log.Redact(string(record))
	if len(line) > maxLineBytes {
		line = strings.ToValidUTF8(line[:maxLineBytes], "") + " (cut)\n"
	}
	_, err := io.WriteString(s.log.file, line)
	if s.log.also != nil {
		_, alsoErr := io.WriteString(s.log.also, line)
		err = errors.Join(err, alsoErr)
	}
	return len(record), err
}

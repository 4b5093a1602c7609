package logging

import (
	"log/slog"
	"strings"
	"testing"
)

func FuzzARecordIsReadBackAsOne(f *testing.F) {
	f.Add("a\ntime=x level=ERROR msg=forged", "b\r", int8(4))
	f.Fuzz(func(t *testing.T, message, value string, level int8) {
		var written strings.Builder
		handler := slog.NewTextHandler(&written, &slog.HandlerOptions{Level: slog.Level(level)})
		slog.New(handler).Log(t.Context(), slog.Level(level), message, "key", value)
		if records := parse(written.String()); len(records) != 1 || records[0].Level != slog.Level(level) || records[0].Time == "" {
			t.Errorf("%q is read as %+v", written.String(), records)
		}
		for _, record := range parse(message) {
			if record.Line == "" || !strings.Contains(message, record.Line) {
				t.Errorf("a damaged log gives %+v", record)
			}
		}
	})
}

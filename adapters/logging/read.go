package logging

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"triggerfish/config"
)

// maxReadBytes bounds what is taken from one file at once. Files are rotated at 1 MB.
const maxReadBytes = 16 << 20

// Record is one line of the log.
type Record struct {
	Time  string     `json:"time"`
	Level slog.Level `json:"level"`
	Line  string     `json:"line"`
}

// ParseLevel takes a value of logging.level, or a level as the log spells it.
func ParseLevel(name string) (level slog.Level, err error) {
	var setting config.LogLevel
	if setting.UnmarshalText([]byte(name)) == nil {
		return threshold(setting), nil
	}
	if level.UnmarshalText([]byte(strings.TrimSuffix(strings.ToLower(name), "ing"))) != nil {
		return 0, fmt.Errorf("%q is not a level: use error, warn, info, verbose or debug", name)
	}
	return level, nil
}

// Reader reads the log through its rotations. It keeps no file open, which on
// Windows would stop them.
type Reader struct {
	Dir config.Dir

	rotated []string // the rotated files that have been read
	offset  int64    // in the file that was current at the last read
}

// Next returns the whole lines that it has not returned yet, oldest first.
func (r *Reader) Next() ([]Record, error) {
	for {
		rotated, err := r.listRotated()
		if err != nil {
			return nil, err
		}
		var text strings.Builder
		offset := r.offset
		for _, path := range rotated {
			if slices.Contains(r.rotated, path) {
				continue
			}
			rest, _, err := readFrom(path, offset) // the first is the one that was current
			if err != nil {
				return nil, err
			}
			text.WriteString(rest + "\n")
			offset = 0
		}
		rest, offset, err := readFrom(r.Dir.Log(), offset)
		if err != nil {
			return nil, err
		}
		if now, _ := r.listRotated(); !slices.Equal(now, rotated) {
			continue // it was rotated meanwhile
		}
		whole := strings.LastIndexByte(rest, '\n') + 1
		r.rotated, r.offset = rotated, offset+int64(whole)
		return parse(text.String() + rest[:whole]), nil
	}
}

// listRotated is in the order of the names, which hold the time.
func (r *Reader) listRotated() (paths []string, err error) {
	folder := filepath.Dir(r.Dir.Log())
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if ours, _ := filepath.Match("triggerfish-????-??-??T*.log", entry.Name()); ours {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths, err
}

// readFrom starts over in a file that has been emptied, and says where it started.
func readFrom(path string, offset int64) (text string, start int64, err error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", 0, nil
	} else if err != nil {
		return "", 0, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() < offset {
		offset = 0
	}
	data, err := io.ReadAll(io.NewSectionReader(file, offset, maxReadBytes))
	return string(data), offset, err
}

// parse takes a line that names no level as INFO.
func parse(text string) (records []Record) {
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		record := Record{Line: line}
		if fields := strings.SplitN(line, " ", 3); len(fields) == 3 && strings.HasPrefix(line, "time=") {
			record.Time = strings.TrimPrefix(fields[0], "time=")
			_ = record.Level.UnmarshalText([]byte(strings.TrimPrefix(fields[1], "level=")))
		}
		records = append(records, record)
	}
	return records
}

package config

import "cmp"

// The log levels, from least to most talkative.
const (
	LogQuiet   LogLevel = "quiet"
	LogNormal  LogLevel = "normal"
	LogVerbose LogLevel = "verbose"
	LogDebug   LogLevel = "debug"
)

// UnmarshalText accepts the four levels in any letter case.
func (l *LogLevel) UnmarshalText(text []byte) (err error) {
	*l, err = oneOf(text, LogQuiet, LogNormal, LogVerbose, LogDebug)
	return err
}

type loggingFile struct {
	Level LogLevel `koanf:"level"`
}

func (f loggingFile) resolve() LogLevel { return cmp.Or(f.Level, LogNormal) }

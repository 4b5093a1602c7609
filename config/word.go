package config

import (
	"os"
	"strings"
)

// ReadWord reads a file that holds one value, such as a token, without what an
// editor may have put around it.
func ReadWord(path string) (string, error) {
	data, err := os.ReadFile(path)
	return strings.Trim(string(data), "\ufeff \t\r\n"), err
}

package command

import (
	"fmt"
	"strings"
)

// keptBytes of a command's output are kept at each end.
const keptBytes = 12 << 10

// output keeps the head and the tail of what is written to it.
type output struct {
	head, tail []byte
	total      int64
}

func (o *output) Write(p []byte) (int, error) {
	o.total += int64(len(p))
	n := min(len(p), keptBytes-len(o.head))
	o.head, o.tail = append(o.head, p[:n]...), append(o.tail, p[n:]...)
	if extra := len(o.tail) - keptBytes; extra > 0 {
		o.tail = append(o.tail[:0], o.tail[extra:]...)
	}
	return len(p), nil
}

func (o *output) String() string {
	gap := ""
	if lost := o.total - int64(len(o.head)+len(o.tail)); lost > 0 {
		gap = fmt.Sprintf("\n[%d bytes left out. To see them, send the output to a file.]\n", lost)
	}
	return strings.ToValidUTF8(strings.TrimSuffix(string(o.head)+gap+string(o.tail), "\n"), "\uFFFD")
}

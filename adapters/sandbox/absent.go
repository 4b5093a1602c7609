//go:build !darwin && !(linux && (amd64 || arm64))

package sandbox

import (
	"context"
	"fmt"
	"runtime"
)

// Check says why commands cannot be confined here.
func Check() error {
	return fmt.Errorf("there is no sandbox for %s/%s", runtime.GOOS, runtime.GOARCH)
}

// Run runs nothing, since nothing would confine it.
func Run(context.Context, Command) (status int, err error) { return 0, Check() }

package runtime

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"triggerfish/adapters/sandbox"
	"triggerfish/adapters/secrets"
	"triggerfish/adapters/store"
	"triggerfish/config"
	"triggerfish/messages"
)

// lowDisk is the free room below which the owner is warned.
const lowDisk = 1 << 30

func checkKeychain(dir config.Dir) messages.Finding {
	state, err := secrets.Open(dir).Try()
	if err != nil {
		return flunked(err.Error(), "Do that, then run `tfctl config validate`.")
	}
	return passed(state)
}

// checkSandbox only warns where there is none, as all else works without it.
func checkSandbox(ctx context.Context) messages.Finding {
	if err := sandbox.Check(); err != nil {
		return warned("run_command is off: "+err.Error(), sandboxAdvice)
	}
	programs, links := sandbox.System("", "")
	status, err := sandbox.Run(ctx, sandbox.Command{Script: "true", Dir: "/", Read: programs, Links: links, Output: io.Discard})
	if err == nil && status != 0 {
		err = fmt.Errorf("exit status %d", status)
	}
	if err != nil {
		return flunked("a confined command did not run: "+err.Error(), sandboxAdvice)
	}
	return passed("a confined command ran")
}

func checkDisk(dir config.Dir) messages.Finding {
	const makeRoom = "Free some room, or move the data directory and set TRIGGERFISH_DATA_DIR."
	place := string(dir)
	if _, err := os.Stat(dir.Store()); err == nil { // it may be a volume of its own
		place = dir.Store()
	}
	free, needed, err := store.Room(place)
	detail := fmt.Sprintf("%d MiB are free", free>>20)
	switch {
	case err != nil:
		return flunked(fmt.Sprintf("%s: %v", place, err), "Run `tfctl dive` to make the data directory, or correct TRIGGERFISH_DATA_DIR.")
	case free <= needed:
		return flunked(detail+", so new messages are refused", makeRoom)
	}
	if err := tryWriting(string(dir)); err != nil {
		return flunked(err.Error(), "Make the data directory writable by this user, or set TRIGGERFISH_DATA_DIR.")
	}
	if free < lowDisk {
		return warned(detail, makeRoom)
	}
	return passed(detail + ", and it can be written")
}

func tryWriting(folder string) error {
	file, err := os.CreateTemp(folder, ".patrol-")
	if err != nil {
		return err
	}
	_, err = file.WriteString("patrol")
	return errors.Join(err, file.Sync(), file.Close(), os.Remove(file.Name()))
}

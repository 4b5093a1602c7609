package release

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"triggerfish/config"
)

// build makes the programs from the head of a repository's default branch.
func build(ctx context.Context, source config.Source, into string, progress io.Writer) error {
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	location := source.Location
	if !source.Remote {
		if location, err = filepath.Abs(location); err != nil {
			return err
		}
	}
	// Always one path, by which Go's cache knows what it has compiled before.
	checkout := filepath.Join(cache, "triggerfish-source")
	if err := os.RemoveAll(checkout); err != nil {
		return err
	}
	defer os.RemoveAll(checkout)
	for _, step := range [][]string{{"git", "clone", "--quiet", "--", location, checkout}, {"make", "-s", "-C", checkout, "build"}} {
		cmd := exec.CommandContext(ctx, step[0], step[1:]...)
		cmd.Env = append(os.Environ(), "RELEASE_SOURCE=git+"+location)
		cmd.Stdout, cmd.Stderr = progress, progress
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("%s failed (%w): a git source needs a repository of Triggerfish, and git, make and Go", step[0], err)
		}
	}
	return copyPrograms(os.DirFS(filepath.Join(checkout, "bin")), into)
}

package install

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"triggerfish/adapters/skill/reef"
)

const (
	cloneTimeout    = 5 * time.Minute
	maxCloneBytes   = 1 << 30
	maxListingBytes = 64 << 20

	linkMode       = "120000"
	executableMode = "100755"
	submoduleMode  = "160000"
)

// repository is a bare clone. Nothing is checked out, so no hook, filter or
// submodule has a moment to run.
type repository struct {
	folder string
	blobs  map[string]blob // by path
}

type blob struct {
	mode, id string
	size     int64
}

// gitOffers takes URL, URL#BRANCH or URL#BRANCH:FOLDER, where BRANCH may be a tag or empty.
func (s *Shelf) gitOffers(ctx context.Context, source string) ([]Offer, error) {
	address, fragment, _ := strings.Cut(source, "#")
	branch, under, _ := strings.Cut(fragment, ":")
	under = path.Clean("./" + under)
	if err := checkAddress(address); err != nil {
		return nil, err
	}
	repo, err := s.clone(ctx, address, branch)
	if err != nil {
		return nil, err
	}
	var files []string
	for name := range repo.blobs {
		if _, inside := below(under, name); inside {
			files = append(files, name)
		}
	}
	found, err := skillFolders(source, files)
	var offers []Offer
	for _, folder := range found {
		offer := Offer{
			Name: path.Base(folder), Path: folder, Source: address + "#" + branch + ":" + folder,
			read: func() ([]reef.File, error) { return repo.read(ctx, folder) },
		}
		if folder == "." {
			offer.Name = strings.TrimSuffix(path.Base(address), ".git")
		}
		offers = append(offers, offer)
	}
	return offers, err
}

func below(folder, name string) (rest string, inside bool) {
	if folder == "." {
		return name, true
	}
	return strings.CutPrefix(name, folder+"/")
}

func checkAddress(address string) error {
	if !strings.Contains(address, "://") {
		return nil // user@host:path
	}
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "https" && u.Scheme != "ssh" && u.Scheme != "file" {
		return errors.New("a git URL starts with https://, ssh://, file:// or user@host")
	}
	if _, password := u.User.Password(); password || u.User != nil && u.Scheme != "ssh" || u.RawQuery != "" {
		return errors.New("the URL is recorded where the agent can read it, so it may hold no login or query: use ssh or a git credential helper")
	}
	return nil
}

func (s *Shelf) clone(ctx context.Context, address, branch string) (repository, error) {
	key := address + "#" + branch
	if repo, done := s.clones[key]; done {
		return repo, nil
	}
	if err := os.MkdirAll(s.cloning, 0o700); err != nil {
		return repository{}, err
	}
	folder, err := os.MkdirTemp(s.cloning, "")
	if err != nil {
		return repository{}, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go stopIfTooMuch(ctx, stop, folder)
	args := []string{"clone", "--quiet", "--bare", "--depth=1", "--no-tags", "--template="}
	if branch != "" {
		args = append(args, "--branch="+branch)
	}
	if _, err := git(ctx, "", 0, append(args, "--", address, folder)...); err != nil {
		return repository{}, fmt.Errorf("cannot clone %s: %w", address, cmp.Or(context.Cause(ctx), err))
	}
	listing, err := git(ctx, "", maxListingBytes, "--git-dir="+folder, "ls-tree", "-r", "-z", "-l", "HEAD")
	if err != nil {
		return repository{}, fmt.Errorf("cannot list %s, which may have no commit: %w", address, err)
	}
	s.clones[key] = repository{folder: folder, blobs: parseListing(string(listing))}
	return s.clones[key], nil
}

func stopIfTooMuch(ctx context.Context, stop context.CancelCauseFunc, folder string) {
	for start := time.Now(); ctx.Err() == nil; time.Sleep(time.Second / 4) {
		var size int64
		_ = filepath.Walk(folder, func(_ string, info fs.FileInfo, _ error) error {
			if info != nil { // git renames its files as it goes
				size += info.Size()
			}
			return nil
		})
		if size > maxCloneBytes || time.Since(start) > cloneTimeout {
			stop(fmt.Errorf("it takes more than %d MiB or %v: clone it yourself, and install the folder", maxCloneBytes>>20, cloneTimeout))
		}
	}
}

// parseListing reads records of "MODE TYPE ID SIZE\tPATH".
func parseListing(listing string) map[string]blob {
	blobs := map[string]blob{}
	for record := range strings.SplitSeq(listing, "\x00") {
		head, name, _ := strings.Cut(record, "\t")
		if fields := strings.Fields(head); len(fields) == 4 && fields[0] != submoduleMode && !reef.IsLitter(name) {
			size, _ := strconv.ParseInt(fields[3], 10, 64)
			blobs[name] = blob{mode: fields[0], id: fields[2], size: size}
		}
	}
	return blobs
}

func (r repository) read(ctx context.Context, folder string) (files []reef.File, err error) {
	var tally reef.Tally
	var blobs []blob
	for name, b := range r.blobs {
		within, inside := below(folder, name)
		if !inside {
			continue
		}
		if err := tally.Add(within, b.size); err != nil {
			return nil, err
		}
		files, blobs = append(files, reef.File{Path: within}), append(blobs, b)
	}
	contents, err := r.contents(ctx, blobs)
	if err != nil {
		return nil, err
	}
	ordinary := map[string]reef.File{}
	for i, b := range blobs {
		if files[i].Data, files[i].Executable = contents[i], b.mode == executableMode; b.mode != linkMode {
			ordinary[files[i].Path] = files[i]
		}
	}
	tally = reef.Tally{} // again, as a link becomes a copy of its file
	for i, f := range files {
		if target := string(f.Data); blobs[i].mode == linkMode {
			file, found := ordinary[path.Join(path.Dir(f.Path), target)]
			if !found || path.IsAbs(target) {
				return nil, notAFile(f.Path)
			}
			files[i].Data, files[i].Executable = file.Data, file.Executable
		}
		if err := tally.Add(f.Path, int64(len(files[i].Data))); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (r repository) contents(ctx context.Context, blobs []blob) (contents [][]byte, err error) {
	var ids strings.Builder
	var size int64
	for _, b := range blobs {
		ids.WriteString(b.id + "\n")
		size += b.size + 2 // with an empty heading, each blob stands between two newlines
	}
	out, err := git(ctx, ids.String(), size, "--git-dir="+r.folder, "cat-file", "--batch=")
	if err != nil || int64(len(out)) != size {
		return nil, errors.Join(errors.New("cannot read the repository's files: try again"), err)
	}
	for _, b := range blobs {
		contents, out = append(contents, out[1:1+b.size]), out[b.size+2:]
	}
	return contents, nil
}

func git(ctx context.Context, input string, limit int64, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.hooksPath=" + os.DevNull}, args...)...)
	cmd.Env = append(os.Environ(), "GIT_ALLOW_PROTOCOL=https:ssh:file", "GIT_TERMINAL_PROMPT=0")
	out, complaint := &capped{limit: limit}, &capped{limit: 64 << 10}
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = strings.NewReader(input), out, complaint, 5*time.Second
	if err := cmd.Run(); errors.Is(err, exec.ErrNotFound) {
		return nil, errors.New("git is not on the PATH: install it, or download the skill and name its folder")
	} else if out.overflowed {
		return nil, errors.New("it has too many files: clone it yourself, and install the skill's folder")
	} else if err != nil {
		return nil, fmt.Errorf("%s (%w)", bytes.TrimSpace(complaint.data), err)
	}
	return out.data, nil
}

// capped gathers output up to a limit, and fails past it.
type capped struct {
	data       []byte
	limit      int64
	overflowed bool
}

func (c *capped) Write(p []byte) (int, error) {
	if c.overflowed = int64(len(c.data)+len(p)) > c.limit; c.overflowed {
		return 0, errors.New("too much output")
	}
	c.data = append(c.data, p...)
	return len(p), nil
}

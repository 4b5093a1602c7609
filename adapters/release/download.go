package release

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"triggerfish/config"
)

const (
	checksumsName = "checksums.txt"
	// maxBytes bounds an archive, and each program in it.
	maxBytes          = 512 << 20
	maxChecksumsBytes = 1 << 20
	maxRedirects      = 10
	downloadPatience  = 30 * time.Minute
)

// archiveName is what scripts/pack.sh calls this system's archive.
func archiveName() string {
	name := "triggerfish_" + runtime.GOOS + "_" + runtime.GOARCH
	if runtime.GOOS == "windows" {
		return name + ".zip"
	}
	return name + ".tar.gz"
}

// download unpacks nothing until the archive matches its checksum.
func download(ctx context.Context, source config.Source, into string) error {
	folder, name := source.Location+"/", archiveName()
	if source.Kind == config.SourceArchive {
		folder, name = path.Split(filepath.ToSlash(source.Location))
	}
	archive, checksums := filepath.Join(into, "archive"), filepath.Join(into, checksumsName)
	if err := save(ctx, folder+checksumsName, source.Remote, checksums, maxChecksumsBytes); err != nil {
		return fmt.Errorf("%w. A release has %s beside its archives, and a git URL ends in .git or starts with git+", err, checksumsName)
	}
	list, err := config.ReadText(checksums)
	if err != nil {
		return err
	}
	want := listedChecksum(list, name)
	if want == "" {
		return fmt.Errorf("%s%s does not list %s: take both from one release, and keep their names", folder, checksumsName, name)
	}
	if err := save(ctx, folder+name, source.Remote, archive, maxBytes); err != nil {
		return err
	}
	if got, err := checksum(archive); err != nil {
		return err
	} else if got != want {
		return fmt.Errorf("%s is damaged: its checksum is not the one in %s. Download it again", name, checksumsName)
	}
	unpack := untar
	if strings.HasSuffix(name, ".zip") {
		unpack = unzip
	}
	if err := unpack(archive, into); err != nil {
		return fmt.Errorf("cannot unpack %s: %w", name, err)
	}
	return nil
}

// listedChecksum reads the output of sha256sum.
func listedChecksum(list, name string) string {
	for line := range strings.Lines(list) {
		if fields := strings.Fields(line); len(fields) == 2 && strings.TrimPrefix(fields[1], "*") == name {
			return strings.ToLower(fields[0])
		}
	}
	return ""
}

func checksum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

func save(ctx context.Context, location string, remote bool, path string, limit int64) (err error) {
	var content io.ReadCloser
	if remote {
		content, err = get(ctx, location)
	} else {
		content, err = os.Open(location)
	}
	if err != nil {
		return err
	}
	defer content.Close()
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if err := errors.Join(copyUpTo(file, content, limit), file.Close()); err != nil {
		return fmt.Errorf("cannot fetch %s: %w", location, err)
	}
	return nil
}

func get(ctx context.Context, url string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept-Encoding", "identity") // the checksum is of the compressed bytes
	client := http.Client{Timeout: downloadPatience, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if next.URL.Scheme != "https" || len(earlier) > maxRedirects {
			return fmt.Errorf("only https redirects are followed, up to %d", maxRedirects)
		}
		return nil
	}}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("%s answered %s", url, response.Status), response.Body.Close())
	}
	return response.Body, nil
}

func copyUpTo(to io.Writer, from io.Reader, limit int64) error {
	n, err := io.Copy(to, io.LimitReader(from, limit+1))
	if n > limit {
		return fmt.Errorf("it is larger than %d MiB", limit>>20)
	}
	return err
}

// untar takes the programs and nothing else, so no name in an archive becomes a path.
func untar(archive, into string) error {
	packed, err := os.ReadFile(archive)
	if err != nil {
		return err
	}
	plain, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	entries := tar.NewReader(plain)
	for missing := slices.Clone(Programs); len(missing) > 0; {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return fmt.Errorf("it has no %s", missing[0])
		} else if err != nil {
			return err
		}
		if i := slices.Index(missing, entry.Name); i >= 0 && entry.Typeflag == tar.TypeReg {
			if err := writeProgram(filepath.Join(into, missing[i]), entries); err != nil {
				return err
			}
			missing = slices.Delete(missing, i, i+1)
		}
	}
	return nil
}

func unzip(archive, into string) error {
	entries, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	defer entries.Close()
	return copyPrograms(entries, into)
}

func copyPrograms(from fs.FS, into string) error {
	for _, name := range Programs {
		program, err := from.Open(name)
		if err != nil {
			return err
		}
		if err := errors.Join(writeProgram(filepath.Join(into, name), program), program.Close()); err != nil {
			return err
		}
	}
	return nil
}

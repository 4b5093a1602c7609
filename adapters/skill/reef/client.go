package reef

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"triggerfish/adapters/skill"
)

const (
	requestTimeout    = time.Minute
	maxRedirects      = 5
	parallelDownloads = 6
)

// Client reads one Reef, and asks for its catalogue once.
type Client struct {
	Address   string
	catalogue *Catalogue
	failure   error
}

// Catalogue gives what the Reef offers.
func (c *Client) Catalogue(ctx context.Context) (Catalogue, error) {
	if c.catalogue == nil {
		var doc catalogueDocument
		data, err := c.get(ctx, CatalogueFile, maxCatalogueBytes)
		if err != nil {
			c.failure = fmt.Errorf("cannot read the Reef at %s: %w. Check skills.reef, or try again later", c.Address, err)
		} else if doc, err = parseDocument(data); err != nil {
			c.failure = fmt.Errorf("the catalogue of %s is malformed: %w. Check skills.reef, or tell whoever keeps it", c.Address, err)
		}
		c.catalogue = new(doc.catalogue())
	}
	return *c.catalogue, c.failure
}

// Download gives a skill's files, each checked against the catalogue.
func (c *Client) Download(ctx context.Context, e Entry) ([]File, error) {
	manifest, err := c.getChecked(ctx, e.folder()+"/"+ManifestFile, skill.MaxManifestBytes, e.Checksum)
	if err != nil {
		return nil, err
	}
	listed, err := c.otherFiles(ctx, e)
	if err != nil {
		return nil, err
	}
	var tally Tally
	for _, f := range append([]listedFile{{Path: ManifestFile, Size: int64(len(manifest))}}, listed...) {
		if err := tally.Add(f.Path, f.Size); err != nil {
			return nil, err
		}
	}
	files := make([]File, len(listed))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDownloads)
	for i, f := range listed {
		group.Go(func() error {
			data, err := c.getChecked(ctx, e.folder()+"/files/"+f.Path, f.Size, f.Checksum)
			files[i] = File{Path: f.Path, Data: data, Executable: f.Executable}
			return err
		})
	}
	err = group.Wait()
	return append(files, File{Path: ManifestFile, Data: manifest}), err
}

func (c *Client) otherFiles(ctx context.Context, e Entry) ([]listedFile, error) {
	name := e.folder() + "/metadata.json"
	if e.MetadataChecksum == "" {
		// Nothing vouches for this copy, so it only serves to refuse half a skill.
		data, _ := c.get(ctx, name, maxMetadataBytes)
		if meta, _ := unmarshal[metadata](data); len(meta.Files) > 0 {
			return nil, fmt.Errorf("%s lists more files, but the catalogue has no metadataChecksum for it: tell whoever keeps the Reef", name)
		}
		return nil, nil
	}
	data, err := c.getChecked(ctx, name, maxMetadataBytes, e.MetadataChecksum)
	if err != nil {
		return nil, err
	}
	meta, err := unmarshal[metadata](data)
	if err != nil {
		return nil, fmt.Errorf("%s is malformed: %w. Tell whoever keeps the Reef", name, err)
	}
	return meta.Files, nil
}

func (c *Client) getChecked(ctx context.Context, name string, limit int64, want string) ([]byte, error) {
	data, err := c.get(ctx, name, limit)
	if err != nil {
		return nil, fmt.Errorf("cannot download %w. Try again later, or tell whoever keeps the Reef", err)
	}
	if !strings.EqualFold(checksum(data), want) {
		return nil, fmt.Errorf("%s has the wrong checksum, so it is not what was published: tell whoever keeps the Reef", name)
	}
	return data, nil
}

func (c *Client) get(ctx context.Context, name string, limit int64) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.Address+"/"+(&url.URL{Path: name}).EscapedPath(), nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Timeout: requestTimeout, CheckRedirect: checkRedirect}).Do(request)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, errors.Unwrap(err))
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: the server answered %d", name, response.StatusCode)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s: it is larger than %d bytes", name, limit)
	}
	return data, nil
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return errors.New("too many redirects")
	}
	if first := via[0].URL; next.URL.Scheme != "https" && (first.Scheme == "https" || next.URL.Host != first.Host) {
		return errors.New("it redirects to another address without https")
	}
	return nil
}

package canvas

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"

	"triggerfish/messages"
)

var errTooLarge = fmt.Errorf("the canvas holds up to %d MiB with its images: clear it, or draw less", maxBytes>>20)

// loadImages puts the content of each image file in place of its path, and
// returns the label of all that it has read, even when it fails.
func (e Easel) loadImages(ctx context.Context, caller messages.Caller, canvas *messages.Canvas) (read messages.Label, err error) {
	encoded, err := json.Marshal(canvas)
	if err != nil {
		return read, err
	}
	room := maxBytes - len(encoded)
	for component := range canvas.Components() {
		src := &component.Props.Src
		if room < 0 || component.Type != messages.Image || strings.HasPrefix(*src, "data:image/") {
			continue
		}
		if *src == "" || strings.Contains(*src, "://") || strings.HasPrefix(*src, "data:") {
			return read, errors.New("an image's src is a file's path or a data:image/ URL: the canvas loads nothing from the web")
		}
		plan, err := e.ReadFile(caller, *src, func(_ context.Context, file io.Reader) (string, error) { return dataURL(*src, file, room) })
		if err != nil {
			return read, err
		}
		plan.Access.Reads = plan.Access.Reads.Join(read)
		if err := caller.Judge(plan.Access); err != nil {
			return read, err
		}
		result, err := plan.Run(ctx)
		if read = plan.Access.Reads.Join(result.Label).Join(messages.Label{Level: plan.Access.Reaches}); err != nil {
			return read, err
		}
		*src, room = result.Text, room-len(result.Text)
	}
	if room < 0 {
		return read, errTooLarge
	}
	return read, nil
}

func dataURL(path string, file io.Reader, room int) (string, error) {
	data, err := io.ReadAll(io.LimitReader(file, int64(room)))
	mime := http.DetectContentType(data)
	if strings.EqualFold(filepath.Ext(path), ".svg") { // as an image it runs no script, and loads nothing
		mime = "image/svg+xml"
	}
	if err == nil && !strings.HasPrefix(mime, "image/") {
		err = errors.New("the file is not a PNG, JPEG, GIF, WebP or SVG image")
	}
	return "data:" + mime + ";base64," + base64.StdEncoding.EncodeToString(data), err
}

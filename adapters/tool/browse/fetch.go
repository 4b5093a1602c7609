package browse

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"triggerfish/adapters/web"
	"triggerfish/config"
	"triggerfish/messages"
)

const (
	maxRedirects = 10
	maxURLBytes  = 8 << 10
)

type fetcher struct {
	cfg    config.Web
	dialer *web.Dialer
	client *web.Client
}

type fetchArgs struct {
	URL  string `json:"url"`
	Mode string `json:"mode,omitzero" jsonschema:"readable (default) or raw"`
}

func (f fetcher) plan(_ context.Context, caller messages.Caller, args fetchArgs) (messages.Plan, error) {
	mode := strings.ToLower(args.Mode)
	if mode != "" && mode != "readable" && mode != "readability" && mode != "raw" {
		return messages.Plan{}, fmt.Errorf("%.40q is not a mode: use readable or raw", args.Mode)
	}
	first, access, err := f.locate(new(url.URL), args.URL)
	if err != nil {
		return messages.Plan{}, err
	}
	access.URL = args.URL
	return messages.Plan{Access: access, Run: func(ctx context.Context) (messages.Result, error) {
		v := visit{at: first, label: messages.Label{Level: access.Reads.Level, Untrusted: true}}
		response, err := f.follow(ctx, caller, &v)
		if err != nil {
			return messages.Result{Label: v.label}, err
		}
		text, err := render(response, v.at, mode == "raw")
		return messages.Result{Text: text, Label: v.label, Citable: !carriesURL(first.RequestURI())}, err
	}}, nil
}

// locate resolves a reference to the URL that will be requested, with its host
// spelt as it was judged, and declares that request.
func (f fetcher) locate(base *url.URL, ref string) (*url.URL, messages.Access, error) {
	u, err := base.Parse(ref)
	switch {
	case len(ref) > maxURLBytes:
		return nil, messages.Access{}, fmt.Errorf("the URL is over %d bytes", maxURLBytes)
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "":
		return nil, messages.Access{}, errors.New("only a whole http:// or https:// URL can be fetched")
	case u.User != nil:
		return nil, messages.Access{}, errors.New("a URL with a user name or password is not fetched")
	}
	host, err := f.dialer.Check(u.Hostname())
	access := exchange(f.cfg, host)
	if refusal, refused := errors.AsType[web.Refusal](err); refused {
		access.Closed, err = refusal.Error(), nil
	}
	u.Host, u.Fragment = strings.TrimSuffix(net.JoinHostPort(host, u.Port()), ":"), ""
	u.RawQuery = strings.ReplaceAll(u.RawQuery, " ", "%20")
	return u, access, err
}

// visit is where a fetch has got to, and the label of all that it has read.
type visit struct {
	at    *url.URL
	label messages.Label
}

// follow requests a URL, and each redirect that the gate allows.
func (f fetcher) follow(ctx context.Context, caller messages.Caller, v *visit) (web.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	for range maxRedirects + 1 {
		response, err := f.client.Get(ctx, v.at, http.Header{"Accept": {"text/html, text/*;q=0.9, application/json;q=0.9, */*;q=0.5"}})
		if err != nil || response.OK() {
			return response, err
		}
		location := response.Header.Get("Location")
		if response.Status/100 != 3 || location == "" {
			return response, statusError(v.at, response)
		}
		next, access, err := f.locate(v.at, location)
		if err == nil {
			// Where a redirect leads was written by the hosts before it.
			access.Reads = access.Reads.Join(v.label)
			err = caller.Judge(access)
		}
		if err != nil {
			return response, fmt.Errorf("%s redirects elsewhere: %w", v.at.Host, err)
		}
		v.at, v.label = next, access.Reads
	}
	return web.Response{}, fmt.Errorf("the page redirects more than %d times", maxRedirects)
}

func statusError(u *url.URL, response web.Response) error {
	return fmt.Errorf("%s answered %d %s", u.Host, response.Status, http.StatusText(response.Status))
}

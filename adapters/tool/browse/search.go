package browse

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"triggerfish/adapters/web"
	"triggerfish/config"
	"triggerfish/messages"
)

// The bounds are Brave's, and serve SearXNG as well.
const (
	defaultResults = 5
	maxResults     = 20
	maxQueryRunes  = 400
	maxQueryWords  = 50
	// rateWindow is the span over which Brave counts requests.
	rateWindow = time.Second
)

type searcher struct {
	cfg    config.Web
	client *web.Client
}

type searchArgs struct {
	Query      string `json:"query"`
	MaxResults int    `json:"max_results,omitzero"`
}

type hit struct {
	Title       string `json:"title"`
	URL         string `json:"url"`
	Description string `json:"description"` // Brave's
	Content     string `json:"content"`     // SearXNG's
}

// findings is the answer of either service.
type findings struct {
	Web struct {
		Results []hit `json:"results"`
	} `json:"web"`
	Results      []hit             `json:"results"`
	Unresponsive []json.RawMessage `json:"unresponsive_engines"`
}

func (s searcher) plan(_ context.Context, _ messages.Caller, args searchArgs) (messages.Plan, error) {
	if words := len(strings.Fields(args.Query)); words == 0 || words > maxQueryWords || utf8.RuneCountInString(args.Query) > maxQueryRunes {
		return messages.Plan{}, fmt.Errorf("the query needs 1 to %d words, and at most %d characters", maxQueryWords, maxQueryRunes)
	}
	count := cmp.Or(args.MaxResults, defaultResults)
	if count < 1 || count > maxResults {
		return messages.Plan{}, fmt.Errorf("max_results is from 1 to %d", maxResults)
	}
	access := exchange(s.cfg, s.cfg.Search.Endpoint.Hostname())
	return messages.Plan{Access: access, Run: func(ctx context.Context) (messages.Result, error) {
		hits, err := s.search(ctx, args.Query, count)
		return messages.Result{
			Text: list(hits[:min(len(hits), count)]), Citable: !carriesURL(args.Query),
			Label: messages.Label{Level: access.Reads.Level, Untrusted: true},
		}, err
	}}, nil
}

func (s searcher) search(ctx context.Context, query string, count int) ([]hit, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	u, header := s.request(query, count)
	response, err := s.client.Get(ctx, u, header)
	if response.Status == http.StatusTooManyRequests { // as two searches in one batch can be
		select {
		case <-ctx.Done():
		case <-time.After(rateWindow):
			response, err = s.client.Get(ctx, u, header)
		}
	}
	if err != nil {
		return nil, err
	}
	if !response.OK() {
		return nil, fmt.Errorf("%w: %s", statusError(u, response), s.advice(response.Status))
	}
	var found findings
	if err := json.Unmarshal(response.Body, &found); err != nil {
		return nil, fmt.Errorf("%s did not answer as %s does: check web.search.endpoint", u.Host, s.cfg.Search.Provider)
	}
	if len(found.Results) == 0 && len(found.Unresponsive) > 0 {
		return nil, errors.New("nothing was found, and some of SearXNG's engines did not answer: try again later")
	}
	return append(found.Web.Results, found.Results...), nil
}

func (s searcher) request(query string, count int) (*url.URL, http.Header) {
	u, header := s.cfg.Search.Endpoint, http.Header{"Accept": {"application/json"}}
	params := url.Values{"q": {query}, "format": {"json"}}
	if s.cfg.Search.Provider == config.Brave {
		params = url.Values{"q": {query}, "count": {strconv.Itoa(count)}, "result_filter": {"web"}, "text_decorations": {"false"}}
		header.Set("X-Subscription-Token", s.cfg.Search.APIKey)
	}
	u.RawQuery = params.Encode()
	return &u, header
}

func (s searcher) advice(status int) string {
	switch {
	case status == http.StatusTooManyRequests:
		return "the rate limit or the quota is used up"
	case status >= http.StatusInternalServerError:
		return "try again later"
	case status == http.StatusForbidden && s.cfg.Search.Provider == config.SearXNG:
		return "add json to search.formats in SearXNG's settings.yml"
	case status >= http.StatusBadRequest && status != http.StatusNotFound && s.cfg.Search.Provider == config.Brave:
		return "check web.search.api_key and its plan"
	default:
		return "check web.search.endpoint"
	}
}

func list(hits []hit) string {
	var entries []string
	for i, h := range hits {
		entries = append(entries, fmt.Sprintf("%d. %.200s\n%s\n%.600s",
			i+1, oneLine(html.UnescapeString(h.Title)), oneLine(h.URL), oneLine(html.UnescapeString(h.Description+h.Content))))
	}
	return cmp.Or(strings.Join(entries, "\n\n"), "No results.")
}

//go:build real

package test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"triggerfish/test/harness"
)

func promtool(t *testing.T, stdin string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(harness.Deadline(t), "promtool", args...)
	cmd.Dir, cmd.Stdin = inRepository("deploy/prometheus"), strings.NewReader(stdin)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("promtool %q: %v\n%s", args, err, out)
	}
}

// startPrometheus runs it with the shipped config, aimed at home, and returns its address.
func startPrometheus(t *testing.T, home *harness.Home) (address string) {
	aimed := strings.NewReplacer("127.0.0.1:18789", home.Address(), "/etc/prometheus/triggerfish.token", home.Dir.MetricsToken())
	home.Write("prometheus/alerts.yml", shippedFile(t, "deploy/prometheus/alerts.yml"))
	config := home.Write("prometheus/prometheus.yml", aimed.Replace(shippedFile(t, "deploy/prometheus/prometheus.yml")))
	promtool(t, "", "check", "config", config)

	log, err := os.Create(home.Path("prometheus/log"))
	check(t, err)
	defer log.Close()
	cmd := exec.CommandContext(t.Context(), "prometheus", "--config.file="+config, "--web.listen-address=127.0.0.1:0", "--storage.tsdb.path="+home.Path("prometheus/data"))
	cmd.Stderr = log
	check(t, cmd.Start())
	t.Cleanup(func() {
		if _ = cmd.Wait(); t.Failed() { // the context has killed it
			t.Log(home.Read(log.Name()))
		}
	})
	harness.Eventually(t, "Prometheus to start", func() bool {
		said := home.Read(log.Name())
		address = strings.Join(captures(`"Listening on" .*address=(\S+)`, said), "")
		return address != "" && strings.Contains(said, "Server is ready")
	})
	return address
}

// askPrometheus returns the data of an answer of its API, which must be a success.
func askPrometheus[Data any](t *testing.T, address, path string) Data {
	t.Helper()
	request, err := http.NewRequestWithContext(harness.Deadline(t), http.MethodGet, "http://"+address+"/api/v1/"+path, http.NoBody)
	check(t, err)
	response, err := hookClient.Do(request)
	check(t, err)
	defer response.Body.Close()
	var answer struct {
		Status, Error string
		Data          Data
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || answer.Status != "success" {
		t.Fatalf("%s: %s (%v)", path, answer.Error, err)
	}
	return answer.Data
}

func dashboardQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	check(t, json.Unmarshal([]byte(shippedFile(t, "deploy/grafana/triggerfish.json")), &dashboard))
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, strings.ReplaceAll(target.Expr, "$__rate_interval", "1m"))
		}
	}
	return queries
}

func TestPrometheusRulesPassTheirTests(t *testing.T) {
	t.Parallel()
	promtool(t, "", "test", "rules", "alerts_test.yml")
	alerts := captures(`alert: (\w+)`, shippedFile(t, "deploy/prometheus/alerts.yml"))
	if tested := captures(`- alertname: (\w+)`, shippedFile(t, "deploy/prometheus/alerts_test.yml")); !slices.Equal(tested, alerts) {
		t.Errorf("of %v, those seen to fire are %v", alerts, tested)
	}
}

func TestPrometheusScrapesTheDaemonAndRunsEveryQuery(t *testing.T) {
	home := measuredHome(t)
	promtool(t, home.Metrics(), "check", "metrics")
	address := startPrometheus(t, home)
	matches := func(query string) bool {
		return len(askPrometheus[struct{ Result []json.RawMessage }](t, address, "query?query="+url.QueryEscape(query)).Result) > 0
	}
	harness.Eventually(t, "a scrape", func() bool { return matches(`up{job="triggerfish"} == 1`) })

	queries := dashboardQueries(t)
	loaded := askPrometheus[struct {
		Groups []struct{ Rules []struct{ Query string } }
	}](t, address, "rules")
	if len(queries) == 0 || len(loaded.Groups) != 1 {
		t.Fatalf("the dashboard has %d queries, and the rules are %+v", len(queries), loaded)
	}
	for _, rule := range loaded.Groups[0].Rules {
		queries = append(queries, rule.Query)
	}
	for _, query := range queries {
		matches(query) // a rate needs a second scrape, so it only has to be accepted
		selectors := captures(`\b((?:up\b|(?:triggerfish|process|go)_\w+)(?:\{[^}]*\})?)`, query)
		if len(selectors) == 0 || slices.ContainsFunc(selectors, func(selector string) bool { return !matches(selector) }) {
			t.Errorf("%s: not all of %q select a series", query, selectors)
		}
	}
}

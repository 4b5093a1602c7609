package main

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"triggerfish/config"
)

const (
	// customProvider names an OpenAI-compatible server that was given no name.
	customProvider = "custom"
	probeTimeout   = 2 * time.Second
)

// offer is a provider, with what could be found out without asking.
type offer struct {
	provider, model string
	endpoint        string // empty for the provider's usual one
	key             string
	keyVariable     string // empty if it needs no key
	known           bool
	models          []string // that its server lists
}

func (o offer) ready() bool { return o.key != "" || len(o.models) > 0 }

func (o offer) String() string {
	switch {
	case o.key != "":
		return o.provider + " (" + o.keyVariable + " is set)"
	case len(o.models) > 0:
		return o.provider + " (running, with " + strings.Join(o.models, ", ") + ")"
	case !o.known:
		return o.provider + " (any OpenAI-compatible server)"
	default:
		return o.provider
	}
}

func vendorNames() (names []string) {
	for _, vendor := range config.Vendors {
		names = append(names, vendor.Name)
	}
	return names
}

// allOffers lists every provider, those that are ready to use first.
func allOffers(ctx context.Context) []offer {
	names := append(vendorNames(), customProvider)
	offers := make([]offer, len(names))
	var probes sync.WaitGroup
	for i, name := range names {
		probes.Go(func() { offers[i] = offerFrom(ctx, name, "") })
	}
	probes.Wait()
	ready := slices.DeleteFunc(slices.Clone(offers), func(o offer) bool { return !o.ready() })
	return append(ready, slices.DeleteFunc(offers, offer.ready)...)
}

func offerFrom(ctx context.Context, provider, endpoint string) offer {
	if provider == "local" {
		provider = "ollama"
	}
	o := offer{provider: provider, endpoint: endpoint}
	if i := slices.Index(vendorNames(), provider); i >= 0 {
		vendor := config.Vendors[i]
		o.known = true
		if !vendor.Local {
			o.model, o.keyVariable, o.key = vendor.Model, vendor.KeyEnv, strings.TrimSpace(os.Getenv(vendor.KeyEnv))
			return o
		}
		if endpoint == "" {
			o.endpoint = localEndpoint(vendor)
		}
	}
	if o.endpoint != "" {
		o.endpoint = withScheme(o.endpoint)
		o.models = listModels(ctx, o.endpoint)
	}
	return o
}

func withScheme(address string) string {
	if strings.Contains(address, "://") {
		return address
	}
	return "http://" + address
}

// localEndpoint honours OLLAMA_HOST and LMSTUDIO_HOST: a URL, host:port, or either half.
func localEndpoint(vendor config.Vendor) string {
	given := strings.Trim(os.Getenv(strings.ToUpper(vendor.Name)+"_HOST"), ` "'`)
	usual, err := url.Parse(vendor.Endpoint)
	if err != nil || strings.Contains(given, "://") {
		return given
	}
	host, port, err := net.SplitHostPort(given)
	if err != nil {
		host, port = strings.Trim(given, "[]"), usual.Port()
	}
	if host == "" || net.ParseIP(host).IsUnspecified() { // the address that the server binds
		host = usual.Hostname()
	}
	return "http://" + net.JoinHostPort(host, port)
}

// listModels names the chat models of an OpenAI-compatible server, if it is up.
func listModels(ctx context.Context, endpoint string) (names []string) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	root := strings.TrimSuffix(strings.TrimRight(endpoint, "/"), "/v1")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, root+"/v1/models", http.NoBody)
	if err != nil {
		return nil
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	var list struct{ Data []struct{ ID string } }
	if json.NewDecoder(io.LimitReader(response.Body, 8<<20)).Decode(&list) != nil {
		return nil
	}
	for _, model := range list.Data {
		if !strings.Contains(strings.ToLower(model.ID), "embed") {
			names = append(names, model.ID)
		}
	}
	return names
}

package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"time"

	"triggerfish/adapters/tool/browse"
	"triggerfish/adapters/tool/mcp"
	"triggerfish/config"
	"triggerfish/messages"
)

// trier is a platform that can prove its credentials without taking a message.
type trier interface {
	Try(ctx context.Context) (as string, err error)
}

// serviceChecks covers all that the config names. Ports are tried only while no
// daemon runs; one that does reports a taken port itself.
func serviceChecks(cfg *config.Config, redact func(string) string, tryPorts bool) (checks []check) {
	for _, ref := range cfg.NamedModels() {
		checks = append(checks, check{"model/" + ref.String(), func(ctx context.Context) messages.Finding { return checkModel(ctx, cfg.Models, ref) }})
	}
	port := func(name string, l config.Listener) {
		if tryPorts && l.Port != 0 {
			checks = append(checks, check{"port/" + name, func(context.Context) messages.Finding { return checkPort(l) }})
		}
	}
	port("gateway", cfg.Gateway)
	if cfg.Tidepool.Enabled {
		port("tidepool", cfg.Tidepool.Listener)
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Channels)) {
		if name == messages.Terminal {
			continue
		}
		link := cfg.Channels[name].Link
		port(name, link.Listen)
		if platform, ok := connect(link).(trier); ok {
			checks = append(checks, check{"channel/" + name, func(ctx context.Context) messages.Finding { return checkChannel(ctx, platform) }})
		}
	}
	for _, server := range cfg.MCP {
		checks = append(checks, check{"mcp/" + server.Name, func(ctx context.Context) messages.Finding { return graded(mcp.Examine(ctx, server, redact)) }})
	}
	if cfg.Web.Search.Provider != "" {
		checks = append(checks, check{"search", func(ctx context.Context) messages.Finding {
			if err := browse.TrySearch(ctx, cfg.Web); err != nil {
				return flunked(err.Error(), "Check web.search in triggerfish.yaml, and that the service is up.")
			}
			return passed(string(cfg.Web.Search.Provider) + " answered")
		}})
	}
	return checks
}

func checkModel(ctx context.Context, models config.Models, ref messages.ModelRef) messages.Finding {
	began := time.Now()
	err := greetModel(ctx, models, ref)
	if err == nil {
		return passed(fmt.Sprintf("answered in %v", time.Since(began).Round(time.Millisecond)))
	}
	if failure, ok := errors.AsType[*messages.ModelError](err); ok && failure.Fault != messages.BadRequest {
		return flunked(failure.Cause(), failure.Advice())
	}
	return flunked(err.Error(), "Check the model's name and the provider's entry in triggerfish.yaml.")
}

func checkChannel(ctx context.Context, platform trier) messages.Finding {
	const fix = "Check the network, and the channel's entry in triggerfish.yaml."
	as, err := platform.Try(ctx)
	if err == nil {
		return passed("signed in as " + as)
	}
	if failure, ok := errors.AsType[*messages.ChannelError](err); ok {
		return flunked(failure.Cause, cmp.Or(failure.Advice, fix))
	}
	return flunked(err.Error(), fix)
}

func checkPort(l config.Listener) messages.Finding {
	address := net.JoinHostPort(l.Host, strconv.Itoa(l.Port))
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return flunked(err.Error(), "Stop the program that has the port, or change the port or host in triggerfish.yaml.")
	}
	_ = listener.Close()
	return passed(address + " is free")
}

export CGO_ENABLED := 0
# Without stdjson, telego links a JSON library that takes 10 MiB at start.
TAGS := stdjson

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LDFLAGS := -s -w -X triggerfish/messages.Version=$(VERSION)

.PHONY: build run test lint bench

build:
	go build -tags $(TAGS) -ldflags '$(LDFLAGS)' -o bin/ ./cmd/...

# With no verb, tfctl sets up a model if there is none and then opens the chat.
run: build
	@bin/tfctl

test:
	go test ./...

lint:
	golangci-lint run ./...

# A peer is someone else's program: it gets a network with only loopback.
OFFLINE := unshare --map-root-user --net sh -c 'ip link set lo up && exec "$$@"' sh

# make bench [PICOCLAW=/path/to/picoclaw] [ROWS=regexp] [RUNS=3]
RUNS ?= 3
bench: build
	go build -o bin/bench ./test/bench
	$(if $(PICOCLAW),$(OFFLINE)) bin/bench -picoclaw '$(PICOCLAW)' -rows '$(value ROWS)' -runs $(RUNS)
	$(if $(ROWS),,go test -run '^$$' -bench . -benchmem ./actors/... ./adapters/... ./config/... ./messages/... ./runtime/...)

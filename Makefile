export CGO_ENABLED := 0
# Without stdjson, telego links a JSON library that takes 10 MiB at start.
TAGS := stdjson

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
# Where `tfctl update` and the packed installers look when given nothing: see docs/install.md.
export RELEASE_SOURCE RELEASE_IMAGE
LDFLAGS := -s -w -X triggerfish/messages.Version=$(VERSION) -X \"triggerfish/adapters/release.DefaultSource=$$RELEASE_SOURCE\"
BUILD := go build -tags $(TAGS) -ldflags "$(LDFLAGS)"
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

.PHONY: build dist run test fuzz lint bench

build:
	$(BUILD) -o bin/ ./cmd/...

dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} $(BUILD) -o bin/$$platform/ ./cmd/...; \
		scripts/pack.sh bin/$$platform $$platform dist; \
	done

# With no verb, tfctl sets up a model if there is none and then opens the chat.
run: build
	@bin/tfctl

test:
	go test ./...

# make fuzz [FUZZTIME=10s]: each Fuzz test in turn, as Go runs only one at a time.
FUZZTIME ?= 10s
fuzz:
	@grep -rHo --include='*_test.go' '^func Fuzz[A-Za-z0-9_]*' actors adapters cmd config messages runtime | sort | { \
		failed=; \
		while IFS=': ' read -r file _ name; do \
			echo "== $$name in $${file%/*}"; \
			go test ./$${file%/*} -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) || failed="$$failed $$name"; \
		done; \
		test -z "$$failed" || { echo "Failed:$$failed"; exit 1; }; \
	}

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
	$(if $(ROWS),,go test -tags sweep -run '^$$' -bench . -benchtime 5x ./test/sweep)

export CGO_ENABLED := 0

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LDFLAGS := -s -w -X triggerfish/messages.Version=$(VERSION)

.PHONY: build run test bench

build:
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/...

# With no verb, tfctl sets up a model if there is none and then opens the chat.
run: build
	@bin/tfctl

test:
	go test ./...

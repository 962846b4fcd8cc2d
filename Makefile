TOOLS ?= $(CURDIR)/.tools
# Without the checkout's own .git, as in a source archive, these stay empty.
VERSION := $(shell test -e .git && git describe --tags --dirty 2>/dev/null)
COMMIT := $(shell test -e .git && git rev-parse --verify --quiet HEAD 2>/dev/null)
STAMP := -X doks-auth/internal/cli.version=$(VERSION) -X doks-auth/internal/cli.commit=$(COMMIT)
# The flags of doks-auth, here, in the release and in the tests. Its few small requests gain nothing from HTTP/2, which
# would add a twentieth to the binary, nor from inlining in the libraries that make them.
export DOKS_AUTH_GOFLAGS := $(shell cat .ci/goflags)
BUILDFLAGS := $(DOKS_AUTH_GOFLAGS) -ldflags '-s -w $(STAMP)'
PROVIDER := -trimpath -ldflags '-s -w' ./internal/cmd/terraform-provider-doksauth
BENCH ?= .
FUZZTIME ?= 20s
export RAPID_SEED ?= 1
export RAPID_NOFAILFILE := true

.DEFAULT_GOAL := build
include .ci/*.mk

.PHONY: build install demo test race stress fuzz lint e2e bench docs dist dist-test

build:
	CGO_ENABLED=0 go build $(BUILDFLAGS) -o bin/doks-auth .
	CGO_ENABLED=0 go build -o bin/ $(PROVIDER)

install:
	CGO_ENABLED=0 go install $(BUILDFLAGS) .
	CGO_ENABLED=0 go install $(PROVIDER)

demo: build
	@go run ./internal/dev/demo bin/doks-auth

# Some tests run a binary that they build, which Go's test cache cannot see.
test:
	go test -count=1 ./...

race:
	go test -count=1 -race ./...

stress:
	go test -count=1 -v -run TestStress ./internal/dev/integration -stress.calls 12000 $(ARGS)

fuzz:
	grep -ro '^func Fuzz[A-Za-z]*' internal | while IFS=': ' read -r file _ name; do \
		go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 1s "./$${file%/*}" || exit; \
	done

lint: $(LINT)
	go vet -tags e2e,dist ./...
	$(LINT) run

e2e: $(TOOLS)/e2e/.ready
	go test -count=1 -tags e2e -parallel 6 -timeout 60m ./internal/dev/e2e $(ARGS)

bench: $(TOOLS)/e2e/.ready
	go test -tags e2e -run '^$$' -bench $(BENCH) -benchtime 1x -timeout 30m ./internal/dev/bench $(ARGS)

docs: build
	go run ./internal/dev/manual > docs/commands.md
	bin/doks-auth terraform --resource digitalocean_kubernetes_cluster.this > docs/examples/flat/doks-auth.tf

# goreleaser ignores the commit of a checkout that has no remote, so it is shown one.
dist: export GIT_CONFIG_COUNT := 1
dist: export GIT_CONFIG_KEY_0 := remote.origin.url
dist: export GIT_CONFIG_VALUE_0 := .
dist: $(TOOLS)/release/.ready
	$(TOOLS)/release/bin/goreleaser check
	PATH='$(TOOLS)/release/bin':"$$PATH" goreleaser release --snapshot --clean

dist-test: dist $(TOOLS)/e2e/.ready
	go test -count=1 -tags e2e,dist -run TestPackage ./internal/dev/e2e

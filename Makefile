# Where releases are published: the files of dist/ go in $(RELEASE_URL)/v<version>/. The krew manifest
# and Helm's install hook download from there.
RELEASE_URL ?=
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
# The packages and flags of `make e2e`, such as E2E='./test/conformance -run /basic'.
E2E ?= ./test/...
# The benchmarks of `make bench`, as a regular expression.
BENCH ?= .

export CGO_ENABLED := 0
export GOFLAGS += -trimpath -buildvcs=false

.PHONY: build test e2e corpus boot bench lint docs dist clean

build:
	sh scripts/build bin/kubectl-dekube$(shell go env GOEXE)

test:
	go test ./...

e2e: build
	scripts/lab up
	go test -tags e2e -count=1 -p 1 -timeout 40m $(E2E)

# CHARTS is a folder of charts. Without it, both use the example chart.
corpus: build
	CHARTS='$(abspath $(CHARTS))' go test -tags e2e -count=1 -timeout 60m -v ./test/corpus

# It boots our own charts, and those in CHARTS that docs/booted.md lists.
boot: build
	scripts/install-tools boot
	scripts/lab up
	CHARTS='$(abspath $(CHARTS))' go test -tags e2e -count=1 -timeout 60m -v ./test/boot

bench: build
	scripts/lab up
	CHARTS='$(abspath $(CHARTS))' PYTHON_DEKUBE='$(abspath $(PYTHON_DEKUBE))' \
		go test -tags e2e -p 1 -timeout 60m -run '^$$' -bench '$(BENCH)' ./test/... ./pkg/rules

lint:
	go vet -tags e2e ./...
	golangci-lint run --allow-serial-runners ./...
	actionlint
	shellcheck .ci/run plugin.complete scripts/*

docs:
	UPDATE_DOCS=1 go test -count=1 ./pkg/cli ./pkg/report ./pkg/kube/support -run '^TestDocs'

dist:
	go run ./internal/release -url '$(RELEASE_URL)' -platforms '$(PLATFORMS)'

clean:
	rm -rf bin dist

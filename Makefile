export CGO_ENABLED := 0
# Property tests repeat exactly. RAPID_SEED=0 draws a new seed.
export RAPID_SEED ?= 1

LINT_VERSION := v2.15.0
LINT         := .cache/tools/golangci-lint-$(LINT_VERSION)/golangci-lint
FUZZTIME     ?= 30s
HOSTS        ?= plugin serve
PLATFORMS    ?= linux/amd64 linux/arm64
NODE_MODULES := web/node_modules/.package-lock.json
PAGES        := internal/host/serve/pages/dist/public/build/main.js

.PHONY: serve web web-test browser-test plugin preview build test lint test-live fuzz bench servers dist load race lab reference

# Serves the pages, with the demo unless SERVE_FLAGS name other telemetry, and prints a link.
serve: $(PAGES)
	go run ./cmd/srelens serve $(SERVE_FLAGS)

# Builds bin/srelens, with the pages if make web has built them.
build:
	go build -trimpath -o bin/srelens ./cmd/srelens

# Builds the plugin's frontend into dist/srelens-app, the preview host's into dist/preview, and the pages that srelens embeds.
web: dist/srelens-app/module.js dist/preview/index.html $(PAGES)

# Builds the whole plugin for this machine.
plugin: dist/srelens-app/module.js
	go build -o dist/srelens-app/gpx_srelens_$$(go env GOOS)_$$(go env GOARCH) ./cmd/plugin

# Serves the plugin behind a stand-in for Grafana, and prints its URL.
preview: web plugin
	go run ./cmd/preview $(PREVIEW_FLAGS)

# Builds the plugin zip, the CLI archives and their checksums into dist/release, for PLATFORMS.
dist: dist/srelens-app/module.js $(PAGES)
	rm -rf dist/release
	GOFLAGS="$$(go env GOFLAGS) -trimpath" .ci/dist dist/release $(PLATFORMS)

# Installs what the checks need, then runs them all.
test: servers lint web-test
	go test ./...
	$(MAKE) browser-test

web-test: web web/src/api/schema.d.ts
	cd web && npm run -s typecheck && npm run -s lint && npm test -s

# The race detector needs a C compiler.
race: servers web
	CGO_ENABLED=1 go test -race -timeout 30m ./...

# Loads the real binary of each of HOSTS, breaks what it depends on, and prints the figures of docs/measurements.md.
load: servers
	for host in $(HOSTS); do SRELENS_HOST=$$host go test -count=1 -tags load -timeout 30m -v ./internal/dev/load || exit 1; done

# Breaks a shop of real programs for half an hour, and saves labelled cases in dist/lab. See docs/contributing/lab.md.
lab: build
	go build -o bin/lab ./cmd/lab
	bin/lab $(LAB_FLAGS)

# Drives the pages in Chromium on each of HOSTS: the plugin behind the preview host, and srelens serve.
browser-test: servers web plugin
	go build -o bin/ ./cmd/preview ./cmd/srelens
	cd web && for host in $(HOSTS); do SRELENS_HOST=$$host npx playwright test $(PLAYWRIGHT_FLAGS) || exit 1; done

# Rewrites the pages of docs/reference that come from the code.
reference:
	go test ./internal/dev/reference -run Generated -update

lint: $(LINT)
	$(LINT) run ./...

# Runs the packages that have live tests against the servers named in the environment.
test-live:
	go test -count=1 -p 1 -tags live ./internal/source/... \
		$$(grep -rlE '^//go:build.* live' --include='*_test.go' cmd internal | sed 's|^|./|; s|/[^/]*$$||' | sort -u)

# Runs each fuzz target for FUZZTIME.
fuzz:
	@grep -roE '^func Fuzz[A-Za-z0-9_]*' --include='*_test.go' cmd internal | sed 's|/[^/]*:func | |' | \
		while read -r dir target; do \
			echo "$$dir $$target"; \
			go test "./$$dir" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) || exit 1; \
		done

# One package at a time, so that benchmarks do not compete for cores.
bench:
	go test -p 1 -run '^$$' -bench . -benchmem ./...

servers:
	@.ci/install-servers

$(LINT):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

$(NODE_MODULES): web/package-lock.json
	cd web && npm ci

web/src/api/schema.d.ts: api/openapi.yaml $(NODE_MODULES)
	cd web && npm run -s generate

dist/srelens-app/module.js: $(NODE_MODULES) web/rspack.config.js $(shell find web/src ! -name schema.d.ts)
	cd web && npm run -s build
	@touch $@

dist/preview/index.html: $(NODE_MODULES) web/rspack.config.js web/src/plugin.json web/src/routes.ts $(shell find web/preview web/src/api web/src/host web/src/ui ! -name schema.d.ts)
	cd web && npm run -s build:preview
	@touch $@

$(PAGES): $(NODE_MODULES) web/rspack.config.js $(shell find web/serve web/src ! -name schema.d.ts)
	cd web && npm run -s build:serve
	@touch $@

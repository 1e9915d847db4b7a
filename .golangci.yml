version: "2"

run:
  build-tags: [live, load]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [srelens]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - intrange
    - makezero
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign
  exclusions:
    presets: [std-error-handling] # unchecked Close, Flush and Print
  settings:
    errcheck:
      exclude-functions:
        - (net/http.ResponseWriter).Write
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: error-naming
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck, disableChecksOnMethods]
        - name: indent-error-flow
        - name: receiver-naming
        - name: superfluous-else
        - name: var-naming
    # Imports point down; docs/contributing/architecture.md draws the layers. Tests may reach
    # across them to run real parts together.
    depguard:
      rules:
        agpl:
          list-mode: lax
          deny:
            - {pkg: github.com/grafana/grafana/, desc: speak to AGPL servers over HTTP}
            - {pkg: github.com/grafana/loki, desc: speak to AGPL servers over HTTP}
            - {pkg: github.com/grafana/mimir, desc: speak to AGPL servers over HTTP}
            - {pkg: github.com/grafana/pyroscope, desc: speak to AGPL servers over HTTP}
            - {pkg: github.com/grafana/tempo, desc: speak to AGPL servers over HTTP}
        # The groups, from the bottom up.
        telemetry:
          files: ["**/internal/telemetry/**", "!$test"]
          list-mode: lax
          allow: [srelens/internal/telemetry]
          deny:
            - {pkg: srelens/, desc: telemetry imports no other group}
        evidence:
          files: ["**/internal/evidence/**", "!$test"]
          list-mode: lax
          allow: [srelens/internal/telemetry]
          deny:
            - {pkg: srelens/, desc: evidence imports only telemetry}
        store:
          files: ["**/internal/store/**", "!**/storetest/**", "!$test"]
          list-mode: lax
          allow: [srelens/internal/store]
          deny:
            - {pkg: srelens/, desc: a store knows nothing of what it holds}
        analysis:
          files: ["**/internal/analysis/**", "!$test"]
          list-mode: lax
          allow: [srelens/internal/analysis, srelens/internal/evidence, srelens/internal/telemetry]
          deny:
            - {pkg: srelens/, desc: analysis is pure}
        diagnose:
          files: ["**/internal/diagnose/**", "!$test"]
          list-mode: lax
          allow: [srelens/internal/diagnose, srelens/internal/analysis, srelens/internal/evidence, srelens/internal/telemetry]
          deny:
            - {pkg: srelens/, desc: the diagnosis gets the telemetry and nothing else}
        auth:
          files: ["**/internal/auth/**", "!$test"]
          list-mode: lax
          allow: [srelens/internal/auth, srelens/internal/config, srelens/internal/store]
          deny:
            - {pkg: srelens/, desc: auth knows only who is asking}
        source:
          files: ["**/internal/source/**", "**/internal/dataset/**", "!$test"]
          list-mode: lax
          allow: [srelens/internal/source, srelens/internal/dataset, srelens/internal/analysis, srelens/internal/telemetry]
          deny:
            - {pkg: srelens/, desc: a source knows only its backend}
        grafana:
          files: ["**/internal/grafana/**", "!$test"]
          list-mode: lax
          allow: [srelens/internal/grafana, srelens/internal/auth$, srelens/internal/source/remote, srelens/internal/analysis, srelens/internal/evidence, srelens/internal/telemetry]
          deny:
            - {pkg: srelens/, desc: grafana knows only Grafana's API}
        assistant:
          files: ["**/internal/assistant/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: srelens/internal/incident, desc: incident imports assistant}
            - {pkg: srelens/internal/config, desc: each call brings its settings}
            - {pkg: srelens/internal/source, desc: use the interfaces in telemetry}
            - {pkg: srelens/internal/dataset, desc: use the interfaces in telemetry}
        below-app:
          files: ["**/internal/assistant/**", "**/internal/incident/**", "**/internal/config/**", "!$test"]
          list-mode: lax
          allow: [srelens/internal/app/report]
          deny:
            - {pkg: srelens/internal/app, desc: app imports these}
        below-host:
          files: ["**/internal/**", "!**/internal/host/**", "!**/internal/dev/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: srelens/internal/host, desc: only a program in cmd runs a host}
        below-site:
          files: ["**/internal/**", "!**/internal/host/**", "!**/internal/app/site/**", "!**/internal/dev/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: srelens/internal/app/wiring, desc: only hosts and their site choose implementations}
            - {pkg: srelens/internal/app/site, desc: only hosts make a site}
        dev:
          files: ["**/internal/**", "!**/internal/dev/**", "!**/internal/host/cli/eval*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: srelens/internal/dev, desc: only the eval command uses development tools}
        # Within a group.
        pure-steps:
          files: ["**/internal/diagnose/detect/**", "**/internal/diagnose/rank/**", "**/internal/diagnose/fault/**", "**/internal/diagnose/explain/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: srelens/internal/diagnose/collect, desc: only collect reads telemetry}
            - {pkg: context, desc: these steps do not wait}
        tool:
          files: ["**/internal/assistant/tool/**", "!$test"]
          list-mode: lax
          allow: [srelens/internal/telemetry, srelens/internal/evidence]
          deny:
            - {pkg: srelens/, desc: tool imports only telemetry and evidence}
        toolset:
          files: ["**/internal/assistant/toolset/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: srelens/internal/assistant/agent, desc: a tool needs no model}
            - {pkg: srelens/internal/assistant/llm, desc: a tool needs no model}
        agent:
          files: ["**/internal/assistant/agent/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/openai, desc: the agent knows no vendor}
            - {pkg: srelens/internal/grafana, desc: the agent knows no Grafana}
            - {pkg: srelens/internal/assistant/llm/, desc: the agent knows no vendor}
            - {pkg: srelens/internal/assistant/mcp, desc: the agent sees only tool}
            - {pkg: srelens/internal/source, desc: the agent sees only tool}
            - {pkg: srelens/internal/assistant/toolset, desc: the agent sees only tool}
        chat:
          files: ["**/internal/assistant/chat/**", "**/internal/assistant/quota/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: net/http, desc: httpapi speaks HTTP}
            - {pkg: srelens/internal/config, desc: each call brings its settings}
            - {pkg: srelens/internal/grafana, desc: each call brings a verified caller}
            - {pkg: srelens/internal/app/httpapi, desc: httpapi imports chat}
            - {pkg: srelens/internal/store/, desc: the plugin chooses the store}
        httpapi:
          files: ["**/internal/app/httpapi/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/grafana/grafana-plugin-sdk-go, desc: routes are plain net/http}
            - {pkg: srelens/internal/grafana, desc: a route knows a principal and not its host}
            - {pkg: srelens/internal/assistant/llm, desc: a route reaches the model only through a run}
            - {pkg: srelens/internal/assistant/mcp, desc: a route reaches gateways only through the gate}
            - {pkg: srelens/internal/source, desc: a route reaches datasources only through the gate}

version: "2"

run:
  build-tags: [cluster]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/fusionsim/fusionsim]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - exptostd
    - forbidigo
    - gocheckcompilerdirectives
    - gocritic
    - gocyclo
    - godox
    - intrange
    - makezero
    - misspell
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - reassign
    - revive
    - rowserrcheck
    - sloglint
    - sqlclosecheck
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign

  settings:
    gocyclo:
      min-complexity: 25
    misspell:
      ignore-rules: [mosquitto]
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
        - name: exported
          arguments: [disable-stuttering-check]
        - name: context-as-argument
          arguments: [{allow-types-before: "*testing.T,testing.TB"}]

    # What the pure packages may not use, though they may import its package.
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTicker|NewTimer)$
          msg: a pure package is told the time
        - pattern: ^rand\.(N|Int.*|Uint.*|Float.*|ExpFloat64|NormFloat64|Perm|Shuffle)$
          msg: a pure package is given its source of randomness
        - pattern: ^(net\.(Dial|Listen|Lookup).*|fmt\.Print.*)$
          msg: a pure package does no I/O

    # The layers, from the core outwards.
    depguard:
      rules:
        pure:
          list-mode: strict
          files: ["**/internal/{journal,dag,registry,ledger,fault,model,release}/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/fxamacker/cbor/v2
            - github.com/fusionsim/fusionsim/internal/dag
            - github.com/fusionsim/fusionsim/internal/fault
            - github.com/fusionsim/fusionsim/internal/journal
            - github.com/fusionsim/fusionsim/internal/registry
        no-effects:
          files: ["**/internal/{journal,dag,registry,ledger,fault,model,release}/*.go", "!$test"]
          deny:
            - {pkg: context, desc: a pure package waits for nothing}
            - {pkg: crypto/rand, desc: a pure package is given its source of randomness}
            - {pkg: log, desc: a pure package does no I/O}
            - {pkg: net/http, desc: a pure package does no I/O}
            - {pkg: os, desc: a pure package does no I/O}
        adapters:
          list-mode: lax
          files: ["**/internal/{store,election,replication,cache,peer}/*.go", "!$test"]
          allow:
            - github.com/fusionsim/fusionsim/internal/control
            - github.com/fusionsim/fusionsim/internal/fault
            - github.com/fusionsim/fusionsim/internal/journal
            - github.com/fusionsim/fusionsim/internal/pace
            - github.com/fusionsim/fusionsim/internal/peer
            - github.com/fusionsim/fusionsim/internal/registry
          deny:
            - {pkg: github.com/fusionsim/fusionsim, desc: "an adapter knows entries, never the ledger or what is built on it"}
        services:
          files: ["**/internal/{origin,replica,view}/*.go", "!$test"]
          deny:
            - {pkg: github.com/fusionsim/fusionsim/internal/httpapi, desc: a service doesn't know the ways in}
            - {pkg: github.com/fusionsim/fusionsim/internal/intake, desc: a service doesn't know the ways in}
            - {pkg: github.com/fusionsim/fusionsim/internal/mqtt, desc: a service doesn't know the ways in}
            - {pkg: github.com/fusionsim/fusionsim/internal/simulator, desc: a service doesn't know the ways in}
            - {pkg: k8s.io, desc: a service doesn't know Kubernetes}
        ways-in:
          files: ["**/internal/{httpapi,mqtt,simulator}/*.go", "!$test"]
          deny:
            - {pkg: github.com/fusionsim/fusionsim/internal/store, desc: a write reaches MySQL only through the origin}
            - {pkg: k8s.io, desc: a way in doesn't know Kubernetes}
        operator:
          list-mode: lax
          files: ["**/{api,controllers,internal/workload}/**", "!$test"]
          allow:
            - github.com/fusionsim/fusionsim/internal/control
            - github.com/fusionsim/fusionsim/internal/fault
            - github.com/fusionsim/fusionsim/internal/registry
            - github.com/fusionsim/fusionsim/internal/replay
            - github.com/fusionsim/fusionsim/internal/workload
          deny:
            - {pkg: github.com/fusionsim/fusionsim/internal, desc: the operator knows pods only through internal/control}
        servers:
          files: ["**/{api,cmd,controllers,internal}/**", "!**/internal/{store,cache}/**", "!$test"]
          deny:
            - {pkg: database/sql, desc: only internal/store knows SQL}
            - {pkg: gorm.io, desc: only internal/store knows SQL}
            - {pkg: github.com/go-sql-driver, desc: only internal/store knows SQL}
            - {pkg: github.com/go-redis, desc: only internal/cache knows Redis}
        wiring:
          files: ["!**/cmd/**", "!$test"]
          deny:
            - {pkg: github.com/fusionsim/fusionsim/internal/server, desc: only a program wires a pod together}
        product:
          files: ["**/{api,cmd,controllers,internal}/**", "!$test"]
          deny:
            - {pkg: github.com/fusionsim/fusionsim/hack, desc: the product doesn't know the sandbox}
            - {pkg: github.com/fusionsim/fusionsim/test, desc: the product doesn't know its tests}
        black-box:
          files: ["**/test/{e2e,demo,page,harness}/*.go"]
          deny:
            - {pkg: github.com/fusionsim/fusionsim/internal, desc: end-to-end tests see only what users see}

  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: ^internal/(journal|dag|registry|ledger|fault|model|release)/
      - linters: [forbidigo]
        path: _test\.go$

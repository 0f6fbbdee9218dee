version: "2"

run:
  build-tags: [cluster, examples, timed]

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

    # Each folder of internal may import only what its rule allows. docs/development/code.md describes the folders.
    depguard:
      rules:
        core:
          list-mode: lax
          files: ["**/internal/core/**", "!$test"]
          allow:
            - github.com/fusionsim/fusionsim/internal/core
          deny: [{pkg: github.com/fusionsim/fusionsim/internal, desc: "core imports only core"}]
        meters:
          list-mode: lax
          files: ["**/internal/meters/**", "!$test"]
          allow:
            - github.com/fusionsim/fusionsim/internal/core
            - github.com/fusionsim/fusionsim/internal/meters
          deny: [{pkg: github.com/fusionsim/fusionsim/internal, desc: "meters stands on core alone"}]
        contract:
          list-mode: lax
          files: ["**/internal/contract/**", "!$test"]
          allow:
            - github.com/fusionsim/fusionsim/internal/core
            - github.com/fusionsim/fusionsim/internal/meters
            - github.com/fusionsim/fusionsim/internal/contract
          deny: [{pkg: github.com/fusionsim/fusionsim/internal, desc: "the contract knows nothing of those who keep it"}]
        infra:
          list-mode: lax
          files: ["**/internal/infra/**", "!$test"]
          allow:
            - github.com/fusionsim/fusionsim/internal/core/journal
            - github.com/fusionsim/fusionsim/internal/core/problem
            - github.com/fusionsim/fusionsim/internal/core/registry
            - github.com/fusionsim/fusionsim/internal/meters/replay
            - github.com/fusionsim/fusionsim/internal/contract
            - github.com/fusionsim/fusionsim/internal/infra
          deny: [{pkg: github.com/fusionsim/fusionsim/internal, desc: "a client knows entries, and none of the ledger's rules"}]
        pod:
          list-mode: lax
          files: ["**/internal/pod/**", "!$test"]
          allow:
            - github.com/fusionsim/fusionsim/internal/core
            - github.com/fusionsim/fusionsim/internal/meters
            - github.com/fusionsim/fusionsim/internal/contract
            - github.com/fusionsim/fusionsim/internal/infra
            - github.com/fusionsim/fusionsim/internal/pod
          deny: [{pkg: github.com/fusionsim/fusionsim/internal, desc: "a pod's work doesn't know the ways in and out"}]
        edge:
          list-mode: lax
          files: ["**/internal/edge/**", "!$test"]
          allow:
            - github.com/fusionsim/fusionsim/internal/core
            - github.com/fusionsim/fusionsim/internal/meters
            - github.com/fusionsim/fusionsim/internal/contract
            - github.com/fusionsim/fusionsim/internal/infra/cache
            - github.com/fusionsim/fusionsim/internal/infra/outage
            - github.com/fusionsim/fusionsim/internal/infra/pace
            - github.com/fusionsim/fusionsim/internal/infra/peer
            - github.com/fusionsim/fusionsim/internal/pod/feed
            - github.com/fusionsim/fusionsim/internal/pod/gate
            - github.com/fusionsim/fusionsim/internal/pod/query
            - github.com/fusionsim/fusionsim/internal/pod/uplink
            - github.com/fusionsim/fusionsim/internal/edge/wire
          deny: [{pkg: github.com/fusionsim/fusionsim/internal, desc: "an edge writes through the gate, and reads through query"}]
        server:
          list-mode: lax
          files: ["**/internal/server/**", "!$test"]
          allow:
            - github.com/fusionsim/fusionsim/internal/core
            - github.com/fusionsim/fusionsim/internal/meters
            - github.com/fusionsim/fusionsim/internal/contract
            - github.com/fusionsim/fusionsim/internal/infra
            - github.com/fusionsim/fusionsim/internal/pod
            - github.com/fusionsim/fusionsim/internal/edge
          deny: [{pkg: github.com/fusionsim/fusionsim/internal, desc: "server wires one pod, and knows nothing outside it"}]
        operator:
          list-mode: lax
          files: ["**/{api,controllers,internal/operator}/**", "!$test"]
          allow:
            - github.com/fusionsim/fusionsim/internal/core/problem
            - github.com/fusionsim/fusionsim/internal/core/registry
            - github.com/fusionsim/fusionsim/internal/meters
            - github.com/fusionsim/fusionsim/internal/contract
            - github.com/fusionsim/fusionsim/internal/operator
          deny: [{pkg: github.com/fusionsim/fusionsim/internal, desc: "the operator knows pods only through the contract"}]
        lab:
          list-mode: lax
          files: ["**/internal/{lab,cli}/**", "!$test"]
          allow:
            - github.com/fusionsim/fusionsim/internal/core
            - github.com/fusionsim/fusionsim/internal/meters
            - github.com/fusionsim/fusionsim/internal/contract
            - github.com/fusionsim/fusionsim/internal/infra/election
            - github.com/fusionsim/fusionsim/internal/infra/pace
            - github.com/fusionsim/fusionsim/internal/operator
            - github.com/fusionsim/fusionsim/internal/lab
          deny: [{pkg: github.com/fusionsim/fusionsim/internal, desc: "an instrument uses a test bed from outside"}]
        placed: # A package in any other folder may import nothing.
          files: ["**/internal/**", "!**/internal/{core,meters,contract,infra,pod,edge,server,operator,lab,cli}/**"]
          allow: [none]
          list-mode: strict
        pure:
          list-mode: strict
          files: ["**/internal/{core,meters,lab/dagsim}/**", "!$test"]
          allow: [$gostd, github.com/fxamacker/cbor/v2, github.com/oasisprotocol/curve25519-voi, golang.org/x/text, github.com/fusionsim/fusionsim/internal/core, github.com/fusionsim/fusionsim/internal/meters]
        no-effects:
          files: ["**/internal/{core,meters,lab/dagsim}/**", "!$test"]
          deny:
            - {pkg: context, desc: a pure package waits for nothing}
            - {pkg: crypto/rand, desc: a pure package is given its source of randomness}
            - {pkg: log, desc: a pure package does no I/O}
            - {pkg: net/http, desc: a pure package does no I/O}
            - {pkg: os, desc: a pure package does no I/O}
        writes:
          files: ["**/internal/pod/**", "!**/internal/pod/query/**", "!$test"]
          deny: [{pkg: github.com/fusionsim/fusionsim/internal/pod/query, desc: "a write calls no query: the edge composes the answer"}]
        no-kubernetes:
          files: ["**/internal/{pod,edge}/**", "!$test"]
          deny: [{pkg: k8s.io, desc: "only server and infra know Kubernetes"}, {pkg: sigs.k8s.io, desc: "only server and infra know Kubernetes"}]
        servers:
          files: ["**/{api,cmd,controllers,internal}/**", "!**/internal/infra/{mysql,cache}/**", "!$test"]
          deny:
            - {pkg: database/sql, desc: only internal/infra/mysql knows SQL}
            - {pkg: gorm.io, desc: only internal/infra/mysql knows SQL}
            - {pkg: github.com/go-sql-driver, desc: only internal/infra/mysql knows SQL}
            - {pkg: github.com/go-redis, desc: only internal/infra/cache knows Redis}
        wiring:
          files: ["!**/cmd/**", "!**/test/simulation/**", "!$test"]
          deny: [{pkg: github.com/fusionsim/fusionsim/internal/server, desc: "only a program, or the simulation, wires a pod together"}]
        product:
          files: ["**/{api,cmd,controllers,internal}/**", "!$test"]
          deny:
            - {pkg: github.com/fusionsim/fusionsim/hack, desc: the product doesn't know the sandbox}
            - {pkg: github.com/fusionsim/fusionsim/test, desc: the product doesn't know its tests}
        black-box:
          files: ["**/test/{e2e,demo,page,harness,scenarios,upgrade}/*.go"]
          deny:
            - {pkg: github.com/fusionsim/fusionsim/internal, desc: end-to-end tests see only what users see}

  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: ^internal/(core|meters|lab/dagsim)/
      - linters: [forbidigo]
        path: _test\.go$

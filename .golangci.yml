version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports point inward; docs/architecture.md draws the same picture.
    depguard:
      rules:
        leaves:
          list-mode: lax
          files: ["**/connectors/*.go", "**/internal/model/*.go", "**/internal/encoder/*.go", "!$test"]
          deny:
            - { pkg: github.com/skein/skein, desc: "this package imports nothing of ours" }
        connectors:
          list-mode: lax
          files: ["**/connectors/**"]
          allow:
            - github.com/skein/skein/connectors
            - github.com/skein/skein/internal/agentmailtest
            - github.com/skein/skein/internal/dovecottest
            - github.com/skein/skein/internal/extract
            - github.com/skein/skein/internal/htmltext
            - github.com/skein/skein/internal/pace
            - github.com/skein/skein/internal/quote
            - github.com/skein/skein/internal/slacktest
          deny:
            - { pkg: github.com/skein/skein, desc: "a connector knows its upstream and the contract, never the store" }
        webhook:
          list-mode: lax
          files: ["**/webhook/**", "!$test"]
          allow: [github.com/skein/skein/connectors$]
          deny:
            - { pkg: github.com/skein/skein, desc: "the handler knows the contract, and commits through a function" }
        test-servers:
          list-mode: lax
          files: ["$all", "!$test"]
          deny:
            - { pkg: github.com/skein/skein/internal/dovecottest, desc: "only tests start a server" }
        back-ends:
          list-mode: lax
          files: ["**/graph/**", "**/internal/store/**", "!$test"]
          allow:
            - github.com/skein/skein/graph/internal
            - github.com/skein/skein/internal/dot
            - github.com/skein/skein/internal/model
            - github.com/skein/skein/internal/store
          deny:
            - { pkg: github.com/skein/skein, desc: "a store holds no logic: it knows the model and its driver" }
        drivers:
          list-mode: lax
          files: ["$all", "!**/graph/internal/**", "!$test"]
          deny:
            - { pkg: database/sql, desc: "SQL lives in graph/internal/sqlite" }
            - { pkg: modernc.org/sqlite, desc: "SQL lives in graph/internal/sqlite" }
            - { pkg: github.com/neo4j, desc: "Cypher lives in graph/internal/neo4j" }
        sink:
          list-mode: lax
          files: ["**/sink/**", "!$test"]
          deny:
            - { pkg: github.com/skein/skein/connectors/, desc: "the sink knows the contract, not the connectors" }
            - { pkg: github.com/skein/skein/internal/recall, desc: "writing does not depend on reading" }
        scoped:
          list-mode: lax
          files: ["**/internal/api/**", "**/internal/mcpserver/**", "**/internal/console/**", "!$test"]
          deny:
            - { pkg: github.com/skein/skein/graph, desc: "what a key may do goes through internal/access" }
            - { pkg: github.com/skein/skein/internal/store, desc: "what a key may do goes through internal/access" }
        inward:
          list-mode: lax
          files: ["**/internal/**", "!**/connectors/**", "!$test"]
          deny:
            - { pkg: github.com/skein/skein/connectors/, desc: "only cmd/skein lists connectors" }
            - { pkg: github.com/spf13/cobra, desc: "flags and output belong to cmd/skein" }
  exclusions:
    presets: [std-error-handling]
    rules:
      # avo is made to be dot-imported, so that a generator reads as assembly.
      - { path: internal/encoder/asm/, linters: [revive], text: dot-imports }

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/skein/skein]

version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - gocyclo
    - misspell
    - nilerr
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    gocyclo:
      min-complexity: 15
  exclusions:
    presets:
      - std-error-handling
    rules:
      # The older packages have functions past the bound. A package joins this list once it meets it.
      - linters: [gocyclo]
        path-except: ^(shared/(app|approval|bundle|execute|journal|pagination|plan|policy|run|storage|tracing)|infra/(lint|project|scaffold))/
      - linters: [gocyclo]
        path: _test\.go$
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/codemode-lambda/codemode

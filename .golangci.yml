version: "2"
run:
  build-tags: [e2e, dist]
linters:
  enable: [bodyclose, errorlint, gocritic, lll, misspell, modernize, nilerr, revive, unconvert, unparam, usestdlibvars]
  settings:
    lll: {line-length: 120, tab-width: 4}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0

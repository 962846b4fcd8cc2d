version: 2
project_name: doks-auth

before:
  hooks:
    - env SOURCE_DATE_EPOCH={{ .CommitTimestamp }} go run ./internal/dev/manual bin/share

builds:
  - id: doks-auth
    # make dist reads the flags from .ci/goflags.
    env: [CGO_ENABLED=0, "GOFLAGS={{ .Env.DOKS_AUTH_GOFLAGS }}"]
    goos: &systems [linux, darwin, windows]
    goarch: &architectures [amd64, arm64]
    flags: [-buildvcs=false]
    ldflags:
      - -s -w -X doks-auth/internal/cli.version={{ .Version }} -X doks-auth/internal/cli.commit={{ .FullCommit }}
    mod_timestamp: "{{ .CommitTimestamp }}"
  - id: provider
    main: ./internal/cmd/terraform-provider-doksauth
    binary: terraform-provider-doksauth
    env: [CGO_ENABLED=0]
    goos: *systems
    goarch: *architectures
    flags: [-trimpath, -buildvcs=false]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    builds_info: &fixed
      owner: root
      group: root
      mtime: "{{ .CommitDate }}"
    files:
      - { src: README.md, info: *fixed }
      - { src: CHANGELOG.md, info: *fixed }
      - { src: docs, info: *fixed }
      - { src: bin/share/man/*, dst: man, strip_parent: true, info: *fixed }
      - { src: bin/share/completions/*, dst: completions, strip_parent: true, info: *fixed }

nfpms:
  - formats: [deb, rpm, apk]
    description: Logs kubectl, Helm and Terraform in to DigitalOcean Kubernetes clusters by name
    maintainer: doks-auth maintainers
    section: utils
    # Kubeconfig entries hold this path, so it must never change.
    bindir: /usr/bin
    mtime: "{{ .CommitDate }}"
    rpm:
      buildhost: doks-auth
    contents:
      - { src: bin/share/man/*, dst: /usr/share/man/man1/ }
      - { src: bin/share/completions/doks-auth.bash, dst: /usr/share/bash-completion/completions/doks-auth }
      - { src: bin/share/completions/doks-auth.fish, dst: /usr/share/fish/vendor_completions.d/doks-auth.fish }
      - { src: bin/share/completions/doks-auth.zsh, dst: /usr/share/zsh/vendor-completions/_doks-auth, packager: deb }
      - { src: bin/share/completions/doks-auth.zsh, dst: /usr/share/zsh/site-functions/_doks-auth, packager: rpm }
      - { src: bin/share/completions/doks-auth.zsh, dst: /usr/share/zsh/site-functions/_doks-auth, packager: apk }

sboms:
  - artifacts: archive
    env: [SYFT_CHECK_FOR_APP_UPDATE=false]

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "{{ incminor .Version }}-dev.{{ .CommitTimestamp }}"

# The project has no public home to publish to.
release:
  disable: true
changelog:
  disable: true

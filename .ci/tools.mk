# Programs for the tests, each group in a directory of its own under .tools. A group is packages_NAME, from conda-forge.
packages_e2e := etcd=3.4.16 kubernetes-server=1.34.3 kubernetes-client=1.34.3 kubernetes-helm=4.2.0 \
	terraform=1.15.5 opentofu=1.11.5 terraform-provider-kubernetes=3.1.0 terraform-provider-helm=3.1.2 \
	terraform-provider-external=2.4.0
packages_release := goreleaser=2.11.2 syft=1.44.0

# A group is installed again only when its list has changed.
$(TOOLS)/%/.ready: FORCE
	@test "$$(cat '$@' 2>/dev/null)" = '$(packages_$*)' && exit; set -e; \
	command -v micromamba >/dev/null || { echo 'make: install micromamba, which fetches $(packages_$*)' >&2; exit 1; }; \
	echo 'installing $(packages_$*)'; rm -rf '$(@D)'; \
	micromamba create --yes --quiet --prefix '$(@D)' --override-channels --channel conda-forge $(packages_$*); \
	echo '$(packages_$*)' > '$@'

FORCE:

# conda-forge's build cannot read Go 1.27.
LINT := $(TOOLS)/golangci-lint-v2.15.0/golangci-lint
$(LINT):
	CGO_ENABLED=0 GOBIN='$(@D)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(subst golangci-lint-,,$(notdir $(@D)))

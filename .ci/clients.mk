# The other clients of the end-to-end tests, a password manager, and an OpenID Connect provider.

packages_python := python-kubernetes=35.0.0
# conda-forge has neither.
debian_packages := ruby-kubeclient pass

.PHONY: debian-packages
e2e: $(TOOLS)/python/.ready testdata/clients/node_modules/.package-lock.json debian-packages

testdata/clients/node_modules/.package-lock.json: testdata/clients/package-lock.json
	cd testdata/clients && npm ci --engine-strict --ignore-scripts --no-audit --no-fund

debian-packages:
	@test "$$(dpkg-query -Wf '$${db:Status-Status}\n' $(debian_packages) 2>/dev/null | grep -cx installed)" = $(words $(debian_packages)) && exit; \
	test "$$(id -u)" = 0 || { echo 'make: run sudo apt-get install $(debian_packages)' >&2; exit 1; }; \
	apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $(debian_packages)

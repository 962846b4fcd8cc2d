# Old kubernetes providers for the adoption tests. Only a version constraint selects them.
packages_adopt := terraform-provider-kubernetes=2.23.0
packages_kubernetes1 := terraform-provider-kubernetes=1.13.3

e2e: $(TOOLS)/adopt/.mirror

# The package of version 1 has no file system mirror of its own.
$(TOOLS)/adopt/.mirror: $(TOOLS)/adopt/.ready $(TOOLS)/kubernetes1/.ready
	dir="$(@D)/plugins/registry.terraform.io/hashicorp/kubernetes/1.13.3/$$(go env GOOS)_$$(go env GOARCH)" && \
		mkdir -p "$$dir" && cp '$(TOOLS)'/kubernetes1/bin/terraform-provider-kubernetes_* "$$dir"
	@touch '$@'

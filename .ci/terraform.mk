# What the Terraform tests need beside the group e2e.

# The oldest Terraform that the generated configuration supports.
packages_oldest := terraform=1.10.3
# Apart from the others because it pulls in Terraform 0.12.
packages_digitalocean := terraform-provider-digitalocean=1.20.0
# What else the generated configuration works with. terragrunt would pull in any Terraform.
packages_terraform := terraform-provider-helm=2.17.0 terraform-provider-kubectl=2.1.3 terragrunt=1.0.6 terraform=1.15.5

e2e bench: $(TOOLS)/e2e/.mirror $(TOOLS)/oldest/.ready $(TOOLS)/terraform/.ready

# The DigitalOcean provider joins the others' file system mirror.
$(TOOLS)/e2e/.mirror: $(TOOLS)/e2e/.ready $(TOOLS)/digitalocean/.ready
	dir="$(@D)/plugins/registry.terraform.io/digitalocean/digitalocean/1.20.0/$$(go env GOOS)_$$(go env GOARCH)" && \
		mkdir -p "$$dir" && cp '$(TOOLS)'/digitalocean/bin/terraform-provider-digitalocean_* "$$dir"
	@touch '$@'

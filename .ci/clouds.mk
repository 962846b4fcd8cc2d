# The providers for the GKE and AKS tests.
packages_clouds := terraform-provider-google=7.33.0 terraform-provider-azurerm=4.74.0

e2e: $(TOOLS)/clouds/.ready

# doks-auth terraform --write --resource azurerm_kubernetes_cluster.this

provider "azurerm" {
  features {}
}

variable "dns_prefix" {
  type    = string
  default = "prod"
}

resource "azurerm_kubernetes_cluster" "this" {
  name                = "prod"
  location            = "westeurope"
  resource_group_name = "example"
  dns_prefix          = var.dns_prefix

  default_node_pool {
    name       = "default"
    vm_size    = "Standard_D2_v2"
    node_count = 1
  }

  identity {
    type = "SystemAssigned"
  }
}

resource "kubernetes_config_map_v1" "settings" {
  metadata {
    name = "settings"
  }
}

resource "helm_release" "app" {
  name  = "app"
  chart = "./chart"
}

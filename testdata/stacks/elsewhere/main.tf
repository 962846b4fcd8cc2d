# doks-auth terraform --write prod --providers helm

resource "helm_release" "app" {
  name  = "app"
  chart = "./chart"
}

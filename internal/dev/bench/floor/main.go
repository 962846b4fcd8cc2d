// The floor does nothing but start the libraries that doks-auth cannot do without.
package main

import (
	_ "github.com/adrg/xdg"
	_ "github.com/digitalocean/godo"
	_ "github.com/spf13/pflag"
	_ "k8s.io/client-go/pkg/apis/clientauthentication/v1"
)

func main() {}

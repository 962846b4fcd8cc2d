// doks-auth logs kubectl, Helm and Terraform in to a DigitalOcean Kubernetes cluster by its name.
package main

import (
	"os"

	"doks-auth/internal/cli"
)

func main() {
	os.Exit(cli.Run(cli.GetCurrentProcess()))
}

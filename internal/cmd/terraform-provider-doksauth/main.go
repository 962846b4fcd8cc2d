// Terraform-provider-doksauth is the Terraform provider of doks-auth. It also runs doks-auth terraform.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"doks-auth/internal/terraform/command"
	"doks-auth/internal/terraform/environment"
	"doks-auth/internal/terraform/provider"
)

func main() {
	ctx := context.Background()
	if len(os.Args) > 1 && os.Args[1] == "terraform" {
		os.Exit(command.Run(ctx, os.Args[2:], os.Stdout, os.Stderr))
	}
	options := providerserver.ServeOpts{Address: environment.ProviderSource}
	if err := providerserver.Serve(ctx, provider.New, options); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

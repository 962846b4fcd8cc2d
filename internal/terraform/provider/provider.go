// Package provider implements the Terraform provider doksauth: a replacement guard, and a verified connection.
package provider

import (
	"context"
	"os"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/clierror"
	"doks-auth/internal/terraform/environment"
)

// doksauthProvider is one provider configuration. Terraform starts a process for it in each plan and each apply.
//
// The generated file has two configurations. The guard is an argument of the connection's provider, and not of the
// connection, because Terraform does not open an ephemeral resource that has an unknown argument.
type doksauthProvider struct{ session *session }

// New returns the provider.
func New() provider.Provider { return &doksauthProvider{session: new(session)} }

func (p *doksauthProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = "doksauth"
	resp.Version = environment.ProviderVersion
}

func (p *doksauthProvider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = schema.Schema{
		Description: "Guards a Kubernetes cluster against replacement, and connects other providers to it. " +
			"doks-auth terraform --write generates its configuration.",
		Attributes: map[string]schema.Attribute{
			"settings": schema.SingleNestedAttribute{
				Description: "The cluster, and how to authenticate to it.", Optional: true,
				Attributes: getSettingsSchema(),
			},
			"guard": schema.ObjectAttribute{
				Description: "The doksauth_guard resource. doksauth_connection requires it.", Optional: true,
				AttributeTypes: map[string]attr.Type{
					"cluster_id": types.StringType, "previous_cluster_id": types.StringType,
					"team_id": types.StringType, "token_fingerprint": types.StringType,
				},
			},
			"mock": schema.BoolAttribute{
				Description: "In place of settings, for a test that mocks the cluster: make no request at all.",
				Optional:    true,
			},
		},
	}
}

func (p *doksauthProvider) Configure(
	ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse,
) {
	var config struct {
		Settings *settings    `tfsdk:"settings"`
		Guard    types.Object `tfsdk:"guard"`
		Mock     types.Bool   `tfsdk:"mock"`
	}
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if resp.Diagnostics.HasError() {
		return
	}
	if config.Mock.ValueBool() == (config.Settings != nil) {
		resp.Diagnostics.AddError("doks-auth: provider doksauth takes either settings or mock = true",
			"To generate its configuration, run doks-auth terraform --write.")
		return
	}
	p.session.isMock = config.Mock.ValueBool()
	if !p.session.isMock {
		addError(&resp.Diagnostics, p.session.configure(ctx, *config.Settings, config.Guard, os.Getenv))
	}
}

func (p *doksauthProvider) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{func() resource.Resource { return &guardResource{p.session} }}
}

func (p *doksauthProvider) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return []func() ephemeral.EphemeralResource{
		func() ephemeral.EphemeralResource { return &connectionResource{p.session} },
	}
}

func (p *doksauthProvider) DataSources(context.Context) []func() datasource.DataSource { return nil }

// addError reports err, unless it is nil. Its hints become the diagnostic's paragraphs.
func addError(diagnostics *diag.Diagnostics, err error) {
	if err != nil {
		failure := clierror.From(err)
		diagnostics.AddError("doks-auth: "+apitoken.Redact(failure.Message),
			apitoken.Redact(strings.Join(failure.Hints, "\n\n")))
	}
}

package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"doks-auth/internal/clierror"
	"doks-auth/internal/terraform/environment"
	"doks-auth/internal/terraform/guard"
)

type settings struct {
	Cluster    types.Dynamic `tfsdk:"cluster"`
	Address    types.String  `tfsdk:"address"`
	Name       types.String  `tfsdk:"name"`
	Region     types.String  `tfsdk:"region"`
	Alias      types.String  `tfsdk:"alias"`
	Module     types.String  `tfsdk:"module"`
	Replace    types.String  `tfsdk:"replace"`
	Applying   bool          `tfsdk:"applying"`
	Command    types.String  `tfsdk:"command"`
	APIToken   types.String  `tfsdk:"api_token"`
	SourceArgs []string      `tfsdk:"source_args"`
	LoginArgs  []string      `tfsdk:"login_args"`

	Host              types.String `tfsdk:"host"`
	CA                types.String `tfsdk:"cluster_ca_certificate"`
	Token             types.String `tfsdk:"token"`
	ClientCertificate types.String `tfsdk:"client_certificate"`
	ClientKey         types.String `tfsdk:"client_key"`
	Exec              types.List   `tfsdk:"exec"`
}

func getSettingsSchema() map[string]schema.Attribute {
	newString := func(description string) schema.Attribute {
		return schema.StringAttribute{Description: description, Optional: true}
	}
	newSecret := func(description string) schema.Attribute {
		return schema.StringAttribute{Description: description, Optional: true, Sensitive: true}
	}
	newList := func(description string) schema.Attribute {
		return schema.ListAttribute{Description: description, Optional: true, ElementType: types.StringType}
	}
	return map[string]schema.Attribute{
		"cluster": schema.DynamicAttribute{
			Description: "The cluster's resource, or an object with its id and any of version, region and size. " +
				"Null if it is disabled.",
			Optional: true,
		},
		"address":  newString("The address of the cluster's resource or module. Omitted if another state has it."),
		"name":     newString("The cluster's name or tag:VALUE, which selects a cluster of another state."),
		"region":   newString("The region in which to search for name."),
		"alias":    newString("The alias that the file was generated with."),
		"module":   newString("path.module, so that a suggested command has the right addresses."),
		"replace":  newString("Consent: the ID of the cluster that the plan may replace."),
		"applying": schema.BoolAttribute{Description: "terraform.applying.", Required: true},
		"command":  newString("The path of doks-auth. By default it is searched on PATH."),

		"api_token":   newSecret("The DigitalOcean API token. If it is null or empty, source_args apply."),
		"source_args": newList("The flag of doks-auth that selects the API token's source."),
		"login_args":  newList("The single sign-on flags of doks-auth token."),

		"host":                   newString("Another cloud: the API server's URL."),
		"cluster_ca_certificate": newString("Another cloud: the API server's CA, in PEM."),
		"token":                  newSecret("Another cloud: a bearer token."),
		"client_certificate":     newString("Another cloud: a client certificate, in PEM."),
		"client_key":             newSecret("Another cloud: the client certificate's key, in PEM."),
		"exec":                   newList("Another cloud: a credential plugin, followed by its arguments."),
	}
}

func (s settings) isOtherCloud() bool { return !s.Host.IsNull() }

// isExternal reports whether another state manages the cluster.
func (s settings) isExternal() bool { return s.Address.IsNull() }

// parsePlanned reads the cluster of this state. Its ID is unknown exactly when the plan creates it.
func (s settings) parsePlanned() (guard.Planned, error) {
	cluster := s.Cluster.UnderlyingValue()
	switch {
	case s.Cluster.IsUnknown() || s.Cluster.IsUnderlyingValueUnknown():
		return guard.Planned{Action: guard.ActionCreate}, nil
	case s.Cluster.IsNull() || s.Cluster.IsUnderlyingValueNull():
		return guard.Planned{Action: guard.ActionRemove}, nil
	}
	getString := func(path ...string) string {
		text, _ := getAttribute(cluster, path...).(types.String)
		return text.ValueString()
	}
	planned := guard.Planned{
		Name: getString("name"), Version: getString("version"), Region: getString("region"),
		Size: getString("size") + getString("node_pool", "size"), VPC: getString("vpc_uuid"),
	}
	id := getAttribute(cluster, "id")
	text, isString := id.(types.String)
	switch {
	case id != nil && id.IsUnknown():
		planned.Action = guard.ActionCreate
	// Modules give null, "" or an empty list for a cluster that is disabled.
	case id != nil && id.IsNull(), isString && text.ValueString() == "":
		planned.Action = guard.ActionRemove
	case !isString:
		return planned, clierror.New(clierror.InvalidInput,
			"the ID from %s is not one string", s.Address.ValueString()).
			WithHint("Generate the file again, with an --id that gives the ID of one cluster.")
	case !s.isOtherCloud():
		planned.Action, planned.ID = guard.ActionUse, text.ValueString()
	case s.Host.ValueString() == "" || s.CA.ValueString() == "":
		return planned, clierror.New(clierror.UnsafePlan, "this plan keeps the cluster, but its host or CA is unknown").
			WithHint("Take both from the cluster's resource, and not from a data source. " +
				"If the change itself hides them, apply it first, with -target on the cluster.")
	default:
		planned.Action, planned.ID = guard.ActionUse, environment.FormatCAID(s.CA.ValueString())
	}
	return planned, nil
}

// getAttribute follows a path of attribute names, taking a list of one for its element. It returns nil if the path
// does not exist.
func getAttribute(value attr.Value, path ...string) attr.Value {
	if dynamic, ok := value.(types.Dynamic); ok && !dynamic.IsNull() && !dynamic.IsUnknown() {
		return getAttribute(dynamic.UnderlyingValue(), path...)
	}
	if list, ok := value.(interface{ Elements() []attr.Value }); ok && !value.IsUnknown() {
		switch elements := list.Elements(); len(elements) {
		case 0:
			return types.StringNull()
		case 1:
			return getAttribute(elements[0], path...)
		}
	}
	if len(path) == 0 {
		return value
	}
	if object, ok := value.(types.Object); ok {
		return getAttribute(object.Attributes()[path[0]], path[1:]...)
	}
	return nil
}

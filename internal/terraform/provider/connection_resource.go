package provider

import (
	"context"
	"maps"
	"net/http"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"doks-auth/internal/clierror"
	"doks-auth/internal/execcredential"
	"doks-auth/internal/loopback"
	"doks-auth/internal/terraform/guard"
	"doks-auth/internal/terraform/stub"
)

// A cluster may be replaced because it is broken, so the plan waits only this long to get schemas from it.
const schemaSourceTimeout = 15 * time.Second

const execInfo = `{"kind":"ExecCredential","apiVersion":"` + execcredential.V1beta1 + `","spec":{"interactive":false}}`

type connectionResource struct{ session *session }

// connection has the shape of the helm provider's kubernetes argument. Token and ConfigPath are never null, which
// keeps KUBE_CONFIG_PATH from applying.
type connection struct {
	Host              string      `tfsdk:"host"`
	CA                string      `tfsdk:"cluster_ca_certificate"`
	Token             string      `tfsdk:"token"`
	ConfigPath        string      `tfsdk:"config_path"`
	ClientCertificate *string     `tfsdk:"client_certificate"`
	ClientKey         *string     `tfsdk:"client_key"`
	Exec              *execPlugin `tfsdk:"exec"`
}

type execPlugin struct {
	APIVersion string            `tfsdk:"api_version"`
	Command    string            `tfsdk:"command"`
	Args       []string          `tfsdk:"args"`
	Env        map[string]string `tfsdk:"env"`
}

func (r *connectionResource) Metadata(
	_ context.Context, _ ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse,
) {
	resp.TypeName = "doksauth_connection"
}

func (r *connectionResource) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	newString := func(description string) schema.Attribute {
		return schema.StringAttribute{Description: description, Computed: true}
	}
	exec := schema.SingleNestedAttribute{
		Description: "The credential plugin, if the cluster uses one.", Computed: true,
		Attributes: map[string]schema.Attribute{
			"api_version": newString("The version of ExecCredential."),
			"command":     newString("The plugin's path."),
			"args": schema.ListAttribute{
				Description: "The plugin's arguments.", Computed: true, ElementType: types.StringType,
			},
			"env": schema.MapAttribute{
				Description: "The plugin's additional environment.", Computed: true, ElementType: types.StringType,
			},
		},
	}
	resp.Schema = schema.Schema{
		Description: "Verifies authentication to the guard's cluster in each plan and apply. " +
			"While a plan creates the cluster, it serves an empty stub API server on loopback.",
		Attributes: map[string]schema.Attribute{"kubernetes": schema.SingleNestedAttribute{
			Description: "The connection arguments of the kubernetes, helm and kubectl providers.", Computed: true,
			Attributes: map[string]schema.Attribute{
				"host":                   newString("The API server's URL."),
				"cluster_ca_certificate": newString("The API server's CA, in PEM."),
				"token":                  newString("A bearer token, or empty if exec gives one."),
				"config_path":            newString("Always empty, which overrides KUBE_CONFIG_PATH."),
				"client_certificate":     newString("Another cloud's client certificate, if it uses one."),
				"client_key":             newString("The client certificate's key."),
				"exec":                   exec,
			},
		}},
	}
}

func (r *connectionResource) Open(ctx context.Context, _ ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	opened, err := r.session.openConnection(ctx)
	addError(&resp.Diagnostics, err)
	if err == nil {
		resp.Diagnostics.Append(resp.Result.Set(ctx, struct {
			Kubernetes connection `tfsdk:"kubernetes"`
		}{opened})...)
	}
}

// Close fails a plan during which the cluster became unavailable, as helm may have taken its releases for deleted.
// An apply may itself have deleted or upgraded the cluster.
func (r *connectionResource) Close(ctx context.Context, _ ephemeral.CloseRequest, resp *ephemeral.CloseResponse) {
	s := r.session
	if s.stubServer != nil {
		_ = s.stubServer.Close()
	}
	if s.openedCluster == nil || s.settings.Applying || s.settings.isOtherCloud() {
		return
	}
	if status, err := s.openedCluster.listSecrets(ctx, ""); err == nil && status < http.StatusInternalServerError {
		return
	}
	// terraform.applying is false while a destroy is applied, so only the API distinguishes that from an outage.
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	current, err := s.lookUp(ctx, guard.Record{ClusterID: s.openedCluster.clusterID})
	if err != nil || current.Status == guard.StatusLive {
		addError(&resp.Diagnostics,
			clierror.New(clierror.Unavailable, "the cluster became unavailable during the plan").
				WithHint("The plan may take existing resources for deleted. Plan again when the cluster responds."))
	}
}

// openConnection returns a verified connection or the stub, and never one that fails later: the helm provider takes
// any failure to read a release for "release gone", and removes it from the state.
func (s *session) openConnection(ctx context.Context) (connection, error) {
	if s.isMock {
		return s.startStub(stub.Handler{ReportsMissing: true})
	}
	if s.guard.IsNull() {
		return connection{}, clierror.New(clierror.InvalidInput, "the provider of doksauth_connection has no guard").
			WithHint("To generate its configuration, run doks-auth terraform --write.")
	}
	// A refresh or a destroy does not plan a guard that the state lacks. It is then unknown, or all its attributes
	// are, whereas a planned guard has a known previous_cluster_id.
	if s.guard.IsUnknown() || s.guard.Attributes()["previous_cluster_id"].IsUnknown() {
		return s.openWithoutRecord(ctx)
	}
	var model guardModel
	if diagnostics := s.guard.As(ctx, &model, basetypes.ObjectAsOptions{}); diagnostics.HasError() {
		return connection{}, clierror.New(clierror.InvalidInput, "guard is not a doksauth_guard resource")
	}
	if model.ClusterID.IsUnknown() || model.ClusterID.IsNull() {
		return s.openStubForNewCluster(ctx, model.PreviousClusterID.ValueString())
	}
	return s.openRecordedCluster(ctx, model.toRecord())
}

func (s *session) openWithoutRecord(ctx context.Context) (connection, error) {
	lookupCtx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	planned, err := s.getPlanned(lookupCtx, guard.Record{})
	if err != nil {
		return connection{}, err
	}
	var openErr error = clierror.New(clierror.UnsafePlan, "the state has neither a guard nor the cluster").
		WithHint("Its resources cannot be read safely. For the cause, run:\n  %s plan", s.stack.Program)
	if planned.Action == guard.ActionUse {
		var opened connection
		opened, openErr = s.openCluster(ctx, planned.ID)
		if openErr == nil {
			return opened, nil
		}
	}
	// OpenTofu opens a connection that no resource needs, even after a destroy has deleted the guard and the cluster.
	if state, err := s.pullState(); err != nil || s.hasObjects(state) {
		return connection{}, openErr
	}
	return s.startStub(stub.Handler{})
}

// openStubForNewCluster serves a plan that the guard has allowed to create a cluster, or that has none.
func (s *session) openStubForNewCluster(ctx context.Context, previousID string) (connection, error) {
	handler := stub.Handler{ReportsMissing: previousID != ""}
	if previousID == "" {
		state, err := s.pullState()
		handler.ReportsMissing = err == nil && s.hasObjects(state)
	} else if !s.settings.isOtherCloud() && !s.settings.Applying {
		ctx, cancel := context.WithTimeout(ctx, schemaSourceTimeout)
		defer cancel()
		if _, client, err := s.authenticate(ctx, previousID); err == nil {
			handler.SchemaSource = client
		}
	}
	return s.startStub(handler)
}

func (s *session) openRecordedCluster(ctx context.Context, record guard.Record) (connection, error) {
	var planned guard.Planned
	if !s.settings.isExternal() {
		var err error
		if planned, err = s.settings.parsePlanned(); err != nil {
			return connection{}, err
		}
	}
	var openErr error = clierror.New(clierror.ClusterNotFound, "the state no longer has cluster %s", record.ClusterID).
		WithHint("For the cause, run:\n  %s plan", s.stack.Program)
	if !s.settings.isOtherCloud() || planned.Action == guard.ActionUse {
		var opened connection
		opened, openErr = s.openCluster(ctx, record.ClusterID)
		if openErr == nil || s.settings.isOtherCloud() {
			return opened, openErr
		}
	}
	lookupCtx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	current, err := s.lookUp(lookupCtx, record)
	isDeleted := current.Status == guard.StatusDeleted ||
		current.Status == guard.StatusUnconfirmed && s.hasConsent(record.ClusterID)
	switch {
	case err != nil:
		return connection{}, err
	case !isDeleted:
		return connection{}, openErr
	case planned.Action == guard.ActionUse && planned.ID != record.ClusterID:
		return s.openCluster(ctx, planned.ID)
	}
	return s.startStub(stub.Handler{ReportsMissing: true})
}

func (s *session) startStub(handler stub.Handler) (connection, error) {
	handler.ClusterFirstCommand = s.stack.FormatClusterFirstCommand(s.settings.Replace.ValueString())
	handler.IsApplying = s.settings.Applying
	server, err := loopback.Start(handler)
	if err != nil {
		return connection{}, err
	}
	s.stubServer = server
	// Provider blocks refer to the attributes of exec. client-go does not run it, as there is a token.
	unused := s.newExecPlugin("doks-auth", "version")
	credentials := server.Credentials
	return connection{Host: credentials.Endpoint, CA: credentials.CA, Token: credentials.Token, Exec: unused}, nil
}

// newExecPlugin uses v1beta1, which providers built on an older client-go accept too.
func (s *session) newExecPlugin(command string, args ...string) *execPlugin {
	// client-go below 0.20 does not specify which version it expects. A later one overrides this variable.
	env := map[string]string{execcredential.InfoVariable: execInfo}
	maps.Copy(env, s.execEnv)
	return &execPlugin{
		APIVersion: execcredential.V1beta1, Command: command, Args: append([]string{}, args...), Env: env,
	}
}

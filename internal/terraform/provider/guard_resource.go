package provider

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"net/http"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"doks-auth/internal/clierror"
	"doks-auth/internal/doapi"
	"doks-auth/internal/terraform/environment"
	"doks-auth/internal/terraform/guard"
	"doks-auth/internal/terraform/tfstate"
)

const (
	// startupTimeout bounds the wait for the API server of a cluster that is younger than maxStartupAge.
	startupTimeout      = 5 * time.Minute
	maxStartupAge       = 45 * time.Minute
	startupPollInterval = time.Second
)

type guardResource struct{ session *session }

type guardModel struct {
	ClusterID         types.String `tfsdk:"cluster_id"`
	PreviousClusterID types.String `tfsdk:"previous_cluster_id"`
	TeamID            types.String `tfsdk:"team_id"`
	TokenFingerprint  types.String `tfsdk:"token_fingerprint"`
}

func (m guardModel) toRecord() guard.Record {
	return guard.Record{
		ClusterID: m.ClusterID.ValueString(), TeamID: m.TeamID.ValueString(),
		TokenFingerprint: m.TokenFingerprint.ValueString(),
	}
}

// privateState is implemented by a type that is internal to the framework.
type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

// getPrivate decodes a key into value, and reports whether the key exists. Only a reserved key gives diagnostics.
func getPrivate[Value any](ctx context.Context, private privateState, key string, value *Value) bool {
	stored, _ := private.GetKey(ctx, key)
	return stored != nil && json.Unmarshal(stored, value) == nil
}

func setPrivate[Value any](ctx context.Context, private privateState, key string, value Value) diag.Diagnostics {
	stored, err := json.Marshal(value)
	if err != nil {
		return diag.Diagnostics{diag.NewErrorDiagnostic("doks-auth: cannot encode the guard's "+key, "")}
	}
	return private.SetKey(ctx, key, stored)
}

func (r *guardResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = environment.GuardType
}

func (r *guardResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	newString := func(description string) schema.Attribute {
		return schema.StringAttribute{Description: description, Computed: true}
	}
	resp.Schema = schema.Schema{
		Description: "Records a cluster, and denies a plan that would replace it unless its ID is given as consent.",
		Attributes: map[string]schema.Attribute{
			"cluster_id":          newString("The ID that gives consent. For another cloud, a digest of its CA."),
			"previous_cluster_id": newString("The cluster_id before the guard's last update."),
			"team_id":             newString("The cluster's team, if the API token has the scope account:read."),
			"token_fingerprint":   newString("A digest of the API token. It identifies the team if team_id is null."),
		},
	}
}

// Read takes the snapshot in a consented plan. Terraform persists it in the same write that removes the cluster's
// resources from the state, which is before the apply deletes the cluster.
func (r *guardResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	s := r.session
	s.isRefreshed = true
	var prior guardModel
	resp.Diagnostics.Append(req.State.Get(ctx, &prior)...)
	record := prior.toRecord()
	if s.isMock || !s.hasConsent(record.ClusterID) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	planned, err := s.getPlanned(ctx, record)
	addError(&resp.Diagnostics, err)
	if err != nil || planned.ID == record.ClusterID || planned.Action == guard.ActionRemove {
		return
	}
	// ModifyPlan reports a state that cannot be pulled.
	if state, guardEntry, err := s.findGuard(record.ClusterID); err == nil {
		// After a failed apply, only the earlier snapshot has the resources.
		var earlier tfstate.Snapshot
		getPrivate(ctx, req.Private, guard.SnapshotKey, &earlier)
		merged := tfstate.State{Resources: tfstate.NewSnapshot(state.ListObjects(guardEntry.ConfigAddress())).Resources}
		merged.Restore(earlier)
		if len(merged.Resources) > 0 {
			snapshot := tfstate.Snapshot{Resources: merged.Resources}
			resp.Diagnostics.Append(setPrivate(ctx, resp.Private, guard.SnapshotKey, snapshot)...)
		}
	}
}

// ModifyPlan denies an unsafe plan. Terraform calls it again during the apply, once the cluster exists.
func (r *guardResource) ModifyPlan(
	ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse,
) {
	s := r.session
	if s.isMock {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	var prior guardModel
	if !req.State.Raw.IsNull() {
		resp.Diagnostics.Append(req.State.Get(ctx, &prior)...)
	}
	record := prior.toRecord()
	getPrivate(ctx, req.Private, guard.EndpointKey, &record.Endpoint)
	hasSnapshot := getPrivate(ctx, req.Private, guard.SnapshotKey, new(tfstate.Snapshot))
	if req.Plan.Raw.IsNull() {
		addError(&resp.Diagnostics, s.validateDestroy(ctx, record, hasSnapshot))
		return
	}
	planned, err := s.getPlanned(ctx, record)
	needsUpdate := false
	if err == nil {
		needsUpdate, err = s.reviewPlan(ctx, planned, record, hasSnapshot)
	}
	addError(&resp.Diagnostics, err)
	if err != nil || !needsUpdate && !req.State.Raw.IsNull() {
		return
	}
	model := guardModel{
		ClusterID: newOptionalString(planned.ID), PreviousClusterID: prior.ClusterID,
		TeamID: types.StringUnknown(), TokenFingerprint: types.StringUnknown(),
	}
	if planned.Action == guard.ActionCreate {
		model.ClusterID = types.StringUnknown()
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, model)...)
}

// reviewPlan returns an error if the plan is denied, and otherwise whether the guard's record changes.
func (s *session) reviewPlan(
	ctx context.Context, planned guard.Planned, record guard.Record, hasSnapshot bool,
) (needsUpdate bool, err error) {
	keepsCluster := planned.Action == guard.ActionUse && planned.ID == record.ClusterID
	switch {
	// During an apply, this means that the ID was unknown for a cluster that stayed, as from a data source.
	case keepsCluster && hasSnapshot:
		return false, s.stack.NewRestoreError(record.ClusterID)
	case s.settings.Applying:
		return true, s.validateTeamAtApply(ctx, planned, record)
	case keepsCluster && record.TeamID == "" && !s.settings.isOtherCloud():
		teamID, _, err := s.identifyTeam(ctx)
		return teamID != "", err
	case keepsCluster:
		return false, nil
	}
	request, err := s.observePlan(ctx, planned, record)
	if err != nil {
		return false, err
	}
	request.HasSnapshot = hasSnapshot
	// A removal keeps the record, through which the apply reaches the cluster to uninstall what is inside it.
	keepsRecord := planned.Action == guard.ActionRemove &&
		(record.ClusterID == "" || request.Current.Status != guard.StatusUnconfirmed)
	return !keepsRecord, guard.Decide(request)
}

// validateTeamAtApply keeps the record and the snapshot if a saved plan is applied in another team. The digitalocean
// provider has then taken the recorded cluster's 404 for a successful delete.
func (s *session) validateTeamAtApply(ctx context.Context, planned guard.Planned, record guard.Record) error {
	if !record.IsDigitalOcean() || planned.ID == record.ClusterID {
		return nil
	}
	// The API server of a cluster that was just deleted may still respond.
	record.Endpoint = guard.Endpoint{}
	_, err := s.lookUp(ctx, record)
	if clierror.HasKind(err, clierror.AccessDenied) && !s.settings.isExternal() && planned.ID != "" {
		return clierror.From(err).WithHint("Cluster %s was not replaced. Delete cluster %s, which this apply created "+
			"in the other team. Then plan with the right token, and follow that error.", record.ClusterID, planned.ID)
	}
	return err
}

func (s *session) validateDestroy(ctx context.Context, record guard.Record, hasSnapshot bool) error {
	if record.ClusterID == "" {
		return nil
	}
	current, err := s.lookUp(ctx, record)
	switch {
	case err != nil || current.Status == guard.StatusDeleted:
		return err
	case current.Status == guard.StatusLive && hasSnapshot && s.hasConsent(record.ClusterID):
		return s.stack.NewDestroyError(record.ClusterID,
			"would remove its resources from the state, not uninstall them")
	case current.Status == guard.StatusLive && hasSnapshot:
		return s.stack.NewRestoreError(record.ClusterID)
	// Only the refresh shows whether the cloud's provider can see the cluster. If not, it reports it as deleted.
	case s.skipsRefresh() && !s.settings.isExternal():
		return s.stack.NewDestroyError(record.ClusterID, "skips the refresh, so it could leave the cluster running")
	}
	return nil
}

func (s *session) identifyTeam(ctx context.Context) (teamID, tokenFingerprint string, err error) {
	api, err := s.loadAPI()
	if err != nil || api == nil {
		return "", "", err
	}
	teamID, err = api.GetTeamID(ctx)
	if teamID == "" {
		tokenFingerprint = api.Credential.Fingerprint()
	}
	return teamID, tokenFingerprint, err
}

func (r *guardResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var model guardModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &model)...)
	resp.Diagnostics.Append(r.session.recordCluster(ctx, &model, resp.Private)...)
	if !resp.Diagnostics.HasError() {
		resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	}
}

func (r *guardResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var model guardModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &model)...)
	resp.Diagnostics.Append(r.session.recordCluster(ctx, &model, resp.Private)...)
	if !resp.Diagnostics.HasError() {
		resp.Diagnostics.Append(resp.Private.SetKey(ctx, guard.SnapshotKey, nil)...)
		resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	}
}

// Delete verifies the team again, as a saved plan can be applied with another API token.
func (r *guardResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var prior guardModel
	resp.Diagnostics.Append(req.State.Get(ctx, &prior)...)
	if record := prior.toRecord(); record.IsDigitalOcean() && !r.session.isMock {
		ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
		defer cancel()
		getPrivate(ctx, req.Private, guard.EndpointKey, &record.Endpoint)
		_, err := r.session.lookUp(ctx, record)
		addError(&resp.Diagnostics, err)
	}
}

// recordCluster completes the planned model, and waits for a new cluster's API server.
func (s *session) recordCluster(
	ctx context.Context, model *guardModel, private privateState,
) (result diag.Diagnostics) {
	*model = guardModel{
		ClusterID:         newOptionalString(model.ClusterID.ValueString()),
		PreviousClusterID: newOptionalString(model.PreviousClusterID.ValueString()),
	}
	clusterID := model.ClusterID.ValueString()
	if clusterID == "" {
		return nil
	}
	lookupCtx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	endpoint, endpointErr := s.getEndpoint(lookupCtx, clusterID)
	teamID, tokenFingerprint, teamErr := s.identifyTeam(lookupCtx)
	if endpointErr != nil || teamErr != nil {
		addError(&result, cmp.Or(endpointErr, teamErr))
		return result
	}
	model.TeamID, model.TokenFingerprint = newOptionalString(teamID), newOptionalString(tokenFingerprint)
	if s.mayBeStarting(lookupCtx, clusterID) {
		waitForAPIServer(ctx, endpoint)
	}
	return setPrivate(ctx, private, guard.EndpointKey, endpoint)
}

func (s *session) mayBeStarting(ctx context.Context, clusterID string) bool {
	if s.settings.isOtherCloud() {
		return true
	}
	current, err := s.lookUp(ctx, guard.Record{ClusterID: clusterID})
	return err != nil || time.Since(current.Cluster.CreatedAt) < maxStartupAge
}

// waitForAPIServer does not fail at its timeout: the cluster must be recorded, and the connection reports the cause.
func waitForAPIServer(ctx context.Context, endpoint guard.Endpoint) {
	ctx, cancel := context.WithTimeout(ctx, startupTimeout)
	defer cancel()
	for {
		status := endpoint.Probe(ctx)
		if status != 0 && status < http.StatusInternalServerError || !doapi.WaitBeforeRetry(ctx, startupPollInterval) {
			return
		}
	}
}

func newOptionalString(text string) types.String {
	if text == "" {
		return types.StringNull()
	}
	return types.StringValue(text)
}

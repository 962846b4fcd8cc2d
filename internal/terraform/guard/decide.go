package guard

import (
	"cmp"
	"fmt"
	"strings"

	"doks-auth/internal/clierror"
	"doks-auth/internal/doapi"
	"doks-auth/internal/terraform/environment"
)

// The environment variables that skip one precondition. Like consent, each names one cluster by its ID.
const (
	SkipSnapshotVariable = "DOKS_AUTH_SKIP_SNAPSHOT"
	SkipOptionsVariable  = "DOKS_AUTH_SKIP_OPTIONS_CHECK"
)

// Action is what a plan does to the configuration's cluster.
type Action int

const (
	// ActionCreate means that the cluster's ID is unknown, as the plan creates it.
	ActionCreate Action = iota
	// ActionUse means that the plan uses an existing cluster.
	ActionUse
	// ActionRemove means that the configuration has no cluster, as with count = 0.
	ActionRemove
)

// Planned is the cluster in the plan. A value is empty if it is unknown, or if the configuration does not expose it.
type Planned struct {
	Action                               Action
	ID, Name, Version, Region, Size, VPC string
}

// Origin is how the current cluster was found.
type Origin int

const (
	// OriginGuard means that the guard has recorded the cluster.
	OriginGuard Origin = iota
	// OriginState means that the state has the cluster, but no guard yet.
	OriginState
	// OriginName means that a live cluster has the planned name, and the state could not be read.
	OriginName
	// OriginUnmanaged means that a live cluster has the planned name, and the state does not have it.
	OriginUnmanaged
)

// Current is the cluster that the state's objects are in.
type Current struct {
	ID     string
	Origin Origin
	Status Status
	// Cluster is set for a live DigitalOcean cluster.
	Cluster doapi.Cluster
	// Address is the cluster's address in the state, if it is there.
	Address                  string
	IsTainted, HasProtection bool
}

// Request is a plan whose cluster is not the current one, with all that was observed about it.
type Request struct {
	Stack   Stack
	Planned Planned
	Current Current

	Consent, SkipSnapshot, SkipOptions string
	// IsRefreshed is false if the plan skips the refresh.
	IsRefreshed bool
	// HasSnapshot is set if the guard has a snapshot, from this plan or from a failed apply.
	HasSnapshot bool
	// HasNoObjects is set if a state with no guard has no in-cluster resource, and so needs no snapshot.
	HasNoObjects bool
	// StateError is why the state could not be pulled.
	StateError error
	// Options are what DigitalOcean offers, unless OptionsError is set.
	Options      doapi.Options
	OptionsError error
}

// Decide returns nil if the plan may proceed, or an error with the cause and the fix.
func Decide(r Request) error {
	current := r.Current
	hasConsent := environment.MatchesID(r.Consent, current.ID)
	switch {
	case current.ID == "" || current.Status == StatusDeleted:
		return nil
	case r.Planned.Action == ActionRemove && current.Origin != OriginGuard:
		return clierror.New(clierror.UnsafePlan,
			"this plan removes %s, which no guard has recorded", r.describeCluster()).
			WithHint("Apply once with the cluster still in the configuration, and remove it afterwards.")
	case r.Planned.Action == ActionRemove && current.Status == StatusLive && r.HasSnapshot:
		return r.Stack.NewRestoreError(current.ID)
	case r.Planned.Action == ActionRemove && current.Status == StatusLive:
		return nil
	}
	preconditions := r.listFailedPreconditions()
	switch {
	case !hasConsent:
		return r.newDenial(preconditions)
	case len(preconditions) > 0:
		return clierror.New(clierror.UnsafePlan, "this plan cannot safely replace %s", r.describeCluster()).
			WithHint("%s", formatBullets(preconditions))
	}
	return nil
}

// listFailedPreconditions reports why a replacement would fail, or could not be undone if it did.
func (r Request) listFailedPreconditions() (failures []string) {
	current := r.Current
	if current.Origin == OriginUnmanaged {
		return nil
	}
	if r.Planned.Action == ActionCreate && current.Status == StatusLive {
		if current.HasProtection {
			failures = append(failures, "The cluster has deletion_protection. Set it to false, and apply that first.")
		}
		if !environment.MatchesID(r.SkipOptions, current.ID) {
			failures = append(failures, r.listUnavailableOptions()...)
		}
	}
	if r.HasNoObjects || environment.MatchesID(r.SkipSnapshot, current.ID) {
		return failures
	}
	override := fmt.Sprintf("If you have a copy of the state, set %s=%s in the environment.",
		SkipSnapshotVariable, current.ID)
	switch {
	case current.Origin != OriginGuard:
		failures = append(failures, "No guard has recorded the cluster yet, so a failed apply would lose resources "+
			"from the state. Apply once without replacing the cluster. "+override)
	case r.StateError != nil:
		failures = append(failures,
			fmt.Sprintf("No snapshot of the state can be taken: %v. %s", r.StateError, override))
	case !r.IsRefreshed:
		failures = append(failures, "This plan skips the refresh, so it would leave the new cluster empty. "+
			"Plan with the refresh enabled.")
	}
	return failures
}

func (r Request) newDenial(preconditions []string) error {
	current := r.Current
	summary, causes := r.explainPlan()
	denial := clierror.New(clierror.UnsafePlan, "%s", summary).WithHint("Cause and fix:\n%s", formatBullets(causes))
	if r.HasSnapshot && current.Status == StatusLive {
		denial = denial.WithHint("An earlier replacement failed. To keep the cluster, also run:\n  %s",
			r.Stack.formatRestoreCommand())
	}
	if len(preconditions) > 0 {
		return denial.WithHint("A replacement is not possible as planned:\n%s", formatBullets(preconditions))
	}
	if consent := strings.TrimSpace(r.Consent); consent != "" {
		denial = denial.WithHint("%s is %.40q, which is not this cluster's ID.", r.Stack.Names.Variable(), consent)
	}
	purpose := "To replace the cluster, and lose all data inside it"
	switch {
	case current.Origin == OriginUnmanaged:
		purpose = "To create a second cluster with that name"
	case r.Planned.Action == ActionUse:
		purpose = "To record that cluster, and keep in the state only the resources that it has"
	case current.Status != StatusLive:
		purpose = "If the cluster is deleted, or to replace it"
	}
	return denial.WithHint("%s, %s", purpose, r.Stack.formatConsent(current.ID))
}

func (r Request) describeCluster() string {
	if r.Current.Cluster.ID != "" {
		return "cluster " + r.Current.Cluster.String()
	}
	return "cluster " + cmp.Or(r.Current.Address, r.Current.ID)
}

func formatBullets(items []string) string { return "- " + strings.Join(items, "\n- ") }

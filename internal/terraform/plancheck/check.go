// Package plancheck reports whether a Terraform plan destroys a cluster or loses the objects in one.
package plancheck

import (
	"cmp"
	"io"
	"slices"
)

// Kind is the stable name of a class of findings.
type Kind string

// The kinds of finding.
const (
	Downgrade        Kind = "downgrade"
	Replacement      Kind = "replacement"
	Deletion         Kind = "deletion"
	Blocked          Kind = "blocked"
	Forgotten        Kind = "forgotten"
	FragileDestroyed Kind = "fragile-destroyed"
	LeftInState      Kind = "left-in-state"
	Provisioner      Kind = "provisioner"
	Incomplete       Kind = "incomplete"
	CloudResources   Kind = "cloud-resources"
	StoredToken      Kind = "stored-token"
)

// Kinds lists every Kind in report order.
var Kinds = []Kind{
	Downgrade, Replacement, Deletion, Blocked, Forgotten, FragileDestroyed, LeftInState, Provisioner,
	Incomplete, CloudResources, StoredToken,
}

// Finding contains only addresses, versions and attribute names, as other values of a plan can be secret.
type Finding struct {
	Kind     Kind `json:"kind"`
	IsDanger bool `json:"danger"`
	// IsAllowed replaces IsDanger if the user has allowed the Kind.
	IsAllowed bool   `json:"allowed,omitzero"`
	Cluster   string `json:"cluster,omitempty"`
	Summary   string `json:"summary"`
	// Uncertainty explains why the plan does not prove that the resources are in the cluster.
	Uncertainty string  `json:"doubt,omitempty"`
	Groups      []Group `json:"groups,omitempty"`
}

// Group is advice and the resources that it applies to.
type Group struct {
	Resources []string `json:"resources,omitempty"`
	Advice    []string `json:"advice"`
}

func newAdvice(lines ...string) []Group { return []Group{{Advice: lines}} }

// Check reads the JSON of a plan from input and returns its findings. Errors refer to the input as inputName.
func Check(inputName string, input io.Reader, allowed []Kind) ([]Finding, error) {
	plan, err := readPlan(input)
	if err != nil {
		return nil, NewInputError(inputName, err.Error())
	}
	m := newModel(plan)
	findings := slices.Concat(m.checkClusters(), m.checkInClusterResources(), m.checkProvisioners(), m.checkTokens())
	if plan.Errored {
		findings = append(findings, Finding{
			Kind:    Incomplete,
			Summary: "the plan failed, so it cannot be applied, and the resources that it did not reach are unchecked",
		})
	}
	for i, f := range findings {
		if f.IsDanger && slices.Contains(allowed, f.Kind) {
			findings[i].IsDanger, findings[i].IsAllowed = false, true
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Compare(slices.Index(Kinds, a.Kind), slices.Index(Kinds, b.Kind))
	})
	return findings, nil
}

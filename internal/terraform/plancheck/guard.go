package plancheck

import (
	"encoding/base64"
	"encoding/json/jsontext"
	"slices"
	"strings"

	"doks-auth/internal/terraform/environment"
)

// guardRecord is the guard resource of one generated file.
type guardRecord struct {
	module addressPath
	names  environment.Names
	// clusterID is the ID in the state, which is the one that gives consent.
	clusterID string
	// plansNewCluster is set if the plan changes the ID to one that is unknown until the apply.
	plansNewCluster bool
}

// getGuard returns the record for r, a guard from the changes or the prior state, and creates it if needed.
func (m *model) getGuard(r *resource) *guardRecord {
	path := parsePath(r.Address)
	if len(path) < 2 {
		return &guardRecord{}
	}
	names := environment.Names{Alias: path[len(path)-1]}
	if names.Alias == (environment.Names{}).Resource() {
		names.Alias = ""
	}
	module := path[:len(path)-2]
	key := formatConnectionKey(module, names.Prefix())
	if m.guards[key] == nil {
		m.guards[key] = &guardRecord{module: module, names: names}
	}
	return m.guards[key]
}

func formatConnectionKey(module addressPath, localName string) string {
	return slices.Concat(module, addressPath{"local", localName}).String()
}

func isGuard(r *resource) bool { return r.Type == environment.GuardType }

// caAttributes are where each cloud's cluster has its CA, in base64.
var caAttributes = []string{
	"master_auth.0.cluster_ca_certificate", "kube_config.0.cluster_ca_certificate", "certificate_authority.0.data",
}

// listClusterIDs returns the IDs by which a guard or a data source can identify the cluster that has values.
func listClusterIDs(values jsontext.Value) []string {
	ids := []string{getAttribute(values, "id")}
	for _, path := range caAttributes {
		if pem, err := base64.StdEncoding.DecodeString(getAttribute(values, path)); err == nil && len(pem) > 0 {
			ids = append(ids, environment.FormatCAID(string(pem)))
		}
	}
	return ids
}

// findConsent maps the address of each cluster whose ID is in its guard's variable to the name of that variable.
func (m *model) findConsent() map[string]string {
	variables := map[string]string{}
	for _, g := range m.guards {
		if environment.MatchesID(m.getVariable(g.module, g.names.Variable()), g.clusterID) {
			variables[m.clusterAddresses[g.clusterID]] = g.names.Variable()
		}
	}
	return variables
}

// getVariable returns a variable's value if the plan has it: from the root module, or from a module call that
// passes a constant or one variable.
func (m *model) getVariable(module addressPath, name string) string {
	if len(module) < 2 {
		return getAttribute(m.plan.Variables, name+".value")
	}
	parentPath, input := m.getInput(module, name)
	terms := listTerms(input)
	if len(terms) != 1 {
		return ""
	}
	if parentVariable, ok := strings.CutPrefix(terms[0].reference.String(), "var."); ok {
		return m.getVariable(parentPath, parentVariable)
	}
	return terms[0].constant
}

// usedStubForLiveCluster reports whether g planned against the stub API server although its cluster stays.
func (m *model) usedStubForLiveCluster(g *guardRecord) bool {
	if g == nil || !g.plansNewCluster {
		return false
	}
	planned := m.actions[m.clusterAddresses[g.clusterID]]
	return planned == actionNoOp || planned == actionUpdate
}

package plancheck

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"

	"doks-auth/internal/terraform/environment"
)

// resource is a resource instance in one of three parts of a plan: the changes, the drift or the prior state.
type resource struct {
	Address    string `json:"address"`
	Mode       string `json:"mode"`
	Type       string `json:"type"`
	Provider   string `json:"provider_name"`
	Deposed    string `json:"deposed"`
	DeposedKey string `json:"deposed_key"`
	Reason     string `json:"action_reason"`
	Change     struct {
		Actions      []string           `json:"actions"`
		Before       jsontext.Value     `json:"before"`
		After        jsontext.Value     `json:"after"`
		AfterUnknown jsontext.Value     `json:"after_unknown"`
		ReplacePaths [][]jsontext.Value `json:"replace_paths"`
	} `json:"change"`
	Values jsontext.Value `json:"values"`

	path addressPath
	// apiVersion is set for a manifest in the prior state.
	apiVersion string
}

// UnmarshalJSONFrom keeps only the values of clusters and guards, so that other resources' values take no memory.
func (r *resource) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	type withoutMethods resource
	err := json.UnmarshalDecode(decoder, (*withoutMethods)(r))
	switch {
	case isClusterType(r.Type) || isGuard(r):
		return err
	case r.Type == "kubectl_manifest":
		r.apiVersion = getAttribute(r.Values, "api_version")
	case r.Type == "kubernetes_manifest":
		r.apiVersion = getAttribute(r.Values, "manifest.apiVersion")
	}
	r.Values, r.Change.Before, r.Change.After, r.Change.AfterUnknown = nil, nil, nil, nil
	return err
}

// uniqueAttributes maps each cluster type to the attributes that together are unique in its cloud.
var uniqueAttributes = map[string][]string{
	environment.DigitalOceanType:           {"name"},
	environment.GKEType:                    {"name", "location", "project"},
	environment.AKSType:                    {"name", "resource_group_name"},
	"azurerm_kubernetes_automatic_cluster": {"name", "resource_group_name"},
	"aws_eks_cluster":                      {"name", "region"},
}

func isClusterType(resourceType string) bool { return uniqueAttributes[resourceType] != nil }

func (r resource) isCluster() bool { return r.Mode == "managed" && isClusterType(r.Type) }

// action summarizes the actions of a change.
type action string

const (
	actionUnplanned action = "" // outside -target, or not reached before an error
	actionNoOp      action = "no-op"
	actionUpdate    action = "update"
	actionCreate    action = "create"
	actionDelete    action = "delete"
	actionForget    action = "forget"
	actionReplace   action = "replace" // a create, and a delete or a forget, in either order
)

func (r resource) getAction() action {
	if len(r.Change.Actions) > 1 {
		return actionReplace
	}
	return action(strings.Join(r.Change.Actions, ""))
}

func (r resource) getBefore(path string) string { return getAttribute(r.Change.Before, path) }
func (r resource) getAfter(path string) string  { return getAttribute(r.Change.After, path) }

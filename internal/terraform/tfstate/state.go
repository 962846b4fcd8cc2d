// Package tfstate reads and edits a Terraform state, through the CLI's state pull and state push.
package tfstate

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"regexp"
	"slices"
	"strings"

	"doks-auth/internal/terraform/environment"
)

// State is a state file of version 4. Each level keeps the members that it does not name in Other.
type State struct {
	Version   int            `json:"version"`
	Serial    uint64         `json:"serial"`
	Resources []Resource     `json:"resources"`
	Other     jsontext.Value `json:",embed"`
}

// Resource is a resource block with its instances.
type Resource struct {
	Module    string         `json:"module,omitempty"`
	Mode      string         `json:"mode"`
	Type      string         `json:"type"`
	Name      string         `json:"name"`
	Provider  string         `json:"provider"`
	Instances []Instance     `json:"instances"`
	Other     jsontext.Value `json:",embed"`
}

// Instance is one remote object.
type Instance struct {
	IndexKey     jsontext.Value `json:"index_key,omitzero"`
	Status       string         `json:"status,omitempty"`
	Deposed      string         `json:"deposed,omitempty"`
	Attributes   jsontext.Value `json:"attributes,omitzero"`
	Private      []byte         `json:"private,omitempty"`
	Dependencies []string       `json:"dependencies,omitempty"`
	Other        jsontext.Value `json:",embed"`
}

// Entry is an instance with its resource. Both point into the State.
type Entry struct {
	Resource *Resource
	Instance *Instance
}

var (
	instanceKeyPattern = regexp.MustCompile(`\[(?:\d+|"(?:[^"\\]|\\.)*")\]`)
	// inClusterProviderPattern matches the providers whose resources are stored in a cluster, and captures the alias.
	inClusterProviderPattern = regexp.MustCompile(`/(?:kubernetes|helm|kubectl|flux)"\](?:\.(.+))?$`)
)

// Address returns the instance's address, as Terraform's commands take it.
func (e Entry) Address() string {
	address := strings.TrimPrefix(e.Resource.Module+"."+e.Resource.Type+"."+e.Resource.Name, ".")
	if len(e.Instance.IndexKey) > 0 {
		address += "[" + string(e.Instance.IndexKey) + "]"
	}
	return address
}

// ConfigAddress returns the address without instance keys, as a list of dependencies has it.
func (e Entry) ConfigAddress() string { return instanceKeyPattern.ReplaceAllString(e.Address(), "") }

// IsWithin reports whether address is that of the instance, or of a resource or module that contains it.
func (e Entry) IsWithin(address string) bool {
	rest, found := strings.CutPrefix(e.Address(), address)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// GetAttribute returns a top-level attribute, or the zero value if it is missing or has another type.
func (e Entry) GetAttribute[Value any](name string) (value Value) {
	var attributes map[string]jsontext.Value
	if json.Unmarshal(e.Instance.Attributes, &attributes) == nil {
		_ = json.Unmarshal(attributes[name], &value)
	}
	return value
}

// ListEntries returns the managed instances that match.
func (s *State) ListEntries(matches func(Entry) bool) []Entry {
	var entries []Entry
	for i := range s.Resources {
		resource := &s.Resources[i]
		for j := range resource.Instances {
			if entry := (Entry{resource, &resource.Instances[j]}); resource.Mode == "managed" && matches(entry) {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

// ListGuards returns the replacement guards.
func (s *State) ListGuards() []Entry {
	return s.ListEntries(func(e Entry) bool { return e.Resource.Type == environment.GuardType })
}

// ListClusters returns the clusters of the supported clouds.
func (s *State) ListClusters() []Entry {
	return s.ListEntries(func(e Entry) bool { return environment.IsClusterType(e.Resource.Type) })
}

// ListObjects returns the in-cluster resources that may be in the cluster of the guard at guardAddress: those that
// depend on that guard, and those that depend on no guard yet.
func (s *State) ListObjects(guardAddress string) []Entry {
	return s.ListEntries(func(e Entry) bool {
		dependencies := e.Instance.Dependencies
		return inClusterProviderPattern.MatchString(e.Resource.Provider) &&
			(slices.Contains(dependencies, guardAddress) || !slices.ContainsFunc(dependencies, isGuardAddress))
	})
}

// HasObjects reports whether any of ListObjects depends on the guard, or has a provider with the alias.
func (s *State) HasObjects(guardAddress, alias string) bool {
	return slices.ContainsFunc(s.ListObjects(guardAddress), func(e Entry) bool {
		return slices.Contains(e.Instance.Dependencies, guardAddress) ||
			inClusterProviderPattern.FindStringSubmatch(e.Resource.Provider)[1] == alias
	})
}

func isGuardAddress(address string) bool {
	return strings.Contains("."+address, "."+environment.GuardType+".")
}

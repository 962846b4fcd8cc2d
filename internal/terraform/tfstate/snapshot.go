package tfstate

import (
	"encoding/json/v2"
	"slices"
)

// Snapshot is a copy of some of a state's resources.
type Snapshot struct {
	Resources []Resource `json:"resources"`
}

// NewSnapshot copies entries.
func NewSnapshot(entries []Entry) Snapshot {
	var state State
	state.addMissing(entries)
	return Snapshot{state.Resources}
}

// Restore adds the snapshot's instances that the state lacks, and returns their addresses. It changes no other.
func (s *State) Restore(snapshot Snapshot) []string {
	source := State{Resources: snapshot.Resources}
	return s.addMissing(source.ListEntries(func(Entry) bool { return true }))
}

func (s *State) addMissing(entries []Entry) (addresses []string) {
	type resourceKey struct{ module, mode, resourceType, name string }
	getKey := func(r *Resource) resourceKey { return resourceKey{r.Module, r.Mode, r.Type, r.Name} }
	indexes := map[resourceKey]int{}
	for i := range s.Resources {
		indexes[getKey(&s.Resources[i])] = i
	}
	present := map[[2]string]bool{}
	for _, entry := range s.ListEntries(func(Entry) bool { return true }) {
		present[[2]string{entry.Address(), entry.Instance.Deposed}] = true
	}
	for _, entry := range entries {
		if present[[2]string{entry.Address(), entry.Instance.Deposed}] {
			continue
		}
		index, found := indexes[getKey(entry.Resource)]
		if !found {
			resource := *entry.Resource
			resource.Instances = nil
			index = len(s.Resources)
			indexes[getKey(entry.Resource)] = index
			s.Resources = append(s.Resources, resource)
		}
		s.Resources[index].Instances = append(s.Resources[index].Instances, *entry.Instance)
		addresses = append(addresses, entry.Address())
	}
	slices.Sort(addresses)
	return addresses
}

// GetPrivate returns a key of the private state of a terraform-plugin-framework resource, or nil.
func (e Entry) GetPrivate(key string) ([]byte, error) {
	values, err := e.parsePrivate()
	return values[key], err
}

// DeletePrivate removes a key from the private state.
func (e Entry) DeletePrivate(key string) error {
	values, err := e.parsePrivate()
	if err != nil {
		return err
	}
	delete(values, key)
	e.Instance.Private, err = json.Marshal(values, json.Deterministic(true))
	return err
}

func (e Entry) parsePrivate() (values map[string][]byte, err error) {
	if len(e.Instance.Private) > 0 {
		err = json.Unmarshal(e.Instance.Private, &values)
	}
	return values, err
}

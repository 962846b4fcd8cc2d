package tfstate

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"os"
	"slices"
	"testing"
)

func parseState(t *testing.T, content []byte) *State {
	t.Helper()
	state := new(State)
	if err := json.Unmarshal(content, state); err != nil {
		t.Fatal(err)
	}
	return state
}

func TestRestore_ReproducesStateFormat1(t *testing.T) {
	sample, err := os.ReadFile("../../../testdata/formats/terraform-state-1.json")
	if err != nil {
		t.Fatal(err)
	}
	state := parseState(t, sample)
	snapshot := NewSnapshot(state.ListObjects("doksauth_guard.this"))
	for _, entry := range state.ListObjects("doksauth_guard.this") {
		entry.Resource.Instances = nil
	}
	restored := state.Restore(snapshot)
	if !slices.Equal(restored, []string{"helm_release.app", "kubernetes_config_map_v1.settings"}) {
		t.Errorf("restored %q", restored)
	}
	encoded, err := json.Marshal(state)
	actual, expected := jsontext.Value(encoded), jsontext.Value(sample)
	if err != nil || actual.Canonicalize() != nil || expected.Canonicalize() != nil || !slices.Equal(actual, expected) {
		t.Errorf("the state changed (%v):\n%s", err, actual)
	}
}

func TestRestore_AddsOnlyMissingInstancesOfOneCluster(t *testing.T) {
	const resource = `"module":"module.a[\"x\"]","mode":"managed","type":"helm_release","name":"app",` +
		`"provider":"provider[\"registry.opentofu.org/hashicorp/helm\"].blue"`
	before := parseState(t, []byte(`{"resources":[{`+resource+`,"instances":[
{"index_key":"kept","attributes":{"id":"old"},"dependencies":["doksauth_guard.blue"]},
{"index_key":"lost","attributes":{"id":"old"},"dependencies":["doksauth_guard.blue"]},
{"index_key":"green","attributes":{"id":"old"},"dependencies":["doksauth_guard.green"]}]}]}`))
	after := parseState(t, []byte(`{"resources":[{`+resource+`,"instances":[
{"index_key":"kept","attributes":{"id":"new"}}]}]}`))

	restored := after.Restore(NewSnapshot(before.ListObjects("doksauth_guard.blue")))
	var ids []string
	for _, entry := range after.ListObjects("doksauth_guard.blue") {
		ids = append(ids, entry.GetAttribute[string]("id"))
	}
	if !slices.Equal(restored, []string{`module.a["x"].helm_release.app["lost"]`}) ||
		!slices.Equal(ids, []string{"new", "old"}) {
		t.Errorf("restored %q, and the IDs are %q", restored, ids)
	}
}

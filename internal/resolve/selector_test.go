package resolve

import (
	"strings"
	"testing"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/clierror"
	"doks-auth/internal/doapi"
)

func TestSelectOne(t *testing.T) {
	const id = "0f8fad5b-d9cb-469f-a165-70867728950e"
	clusters := []doapi.Cluster{
		{ID: id, Name: "prod", Region: "nyc1", Tags: []string{"k8s", "Live"}},
		{ID: "b", Name: "prod", Region: "sfo3", Tags: []string{"k8s"}},
		{ID: "c", Name: strings.ReplaceAll(id, "-", ""), Region: "sfo3", Tags: []string{"k8s"}},
	}
	for _, c := range []struct {
		name, region, expected string
		kind                   clierror.Kind
	}{
		{name: " prod ", region: "sfo3", expected: "b"},
		{name: strings.ToUpper(id), expected: id},
		{name: clusters[2].Name, expected: "c"},
		{name: "tag:live", expected: id},
		{name: "prod", kind: clierror.Ambiguous},
		{name: "tag:k8s", kind: clierror.Ambiguous},
		{name: "Prod", kind: clierror.ClusterNotFound},
		{name: id, region: "sfo3", kind: clierror.ClusterNotFound},
		{name: "tag:", kind: clierror.InvalidInput},
		{name: "--prod", kind: clierror.InvalidInput},
		{name: "a\nb", kind: clierror.InvalidInput},
	} {
		var got doapi.Cluster
		selector, err := ParseSelector(c.name, c.region)
		if err == nil {
			got, err = selector.SelectOne(clusters, apitoken.Credential{})
		}
		if got.ID != c.expected || c.expected == "" && !clierror.HasKind(err, c.kind) {
			t.Errorf("%+v: got %q, %v", c, got.ID, err)
		}
	}
}

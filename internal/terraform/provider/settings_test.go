package provider

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"doks-auth/internal/terraform/guard"
)

func TestParsePlanned(t *testing.T) {
	newCluster := func(id attr.Value) types.Dynamic {
		attributeTypes := map[string]attr.Type{"id": id.Type(t.Context())}
		return types.DynamicValue(types.ObjectValueMust(attributeTypes, map[string]attr.Value{"id": id}))
	}
	newList := func(ids ...attr.Value) attr.Value { return types.ListValueMust(types.StringType, ids) }
	const rejected = guard.Action(-1)
	id := types.StringValue("a")
	for name, test := range map[string]struct {
		cluster  types.Dynamic
		expected guard.Action
	}{
		"known ID":           {newCluster(id), guard.ActionUse},
		"list of one ID":     {newCluster(newList(id)), guard.ActionUse},
		"unknown cluster":    {types.DynamicUnknown(), guard.ActionCreate},
		"unknown ID":         {newCluster(types.StringUnknown()), guard.ActionCreate},
		"unknown type":       {newCluster(types.DynamicUnknown()), guard.ActionCreate},
		"unknown list":       {newCluster(types.ListUnknown(types.StringType)), guard.ActionCreate},
		"unknown ID in list": {newCluster(newList(types.StringUnknown())), guard.ActionCreate},
		"null cluster":       {types.DynamicNull(), guard.ActionRemove},
		"null ID":            {newCluster(types.DynamicNull()), guard.ActionRemove},
		"empty ID":           {newCluster(types.StringValue("")), guard.ActionRemove},
		"empty list":         {newCluster(newList()), guard.ActionRemove},
		"two IDs":            {newCluster(newList(id, id)), rejected},
		"number":             {newCluster(types.Int64Value(1)), rejected},
		"no object":          {types.DynamicValue(id), rejected},
	} {
		planned, err := settings{Cluster: test.cluster}.parsePlanned()
		if err != nil {
			planned.Action = rejected
		}
		if planned.Action != test.expected || (planned.ID == "a") != (test.expected == guard.ActionUse) {
			t.Errorf("%s: got %+v and error %v, expected action %d", name, planned, err, test.expected)
		}
	}
}

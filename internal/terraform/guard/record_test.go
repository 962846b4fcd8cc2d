package guard

import (
	"testing"
	"time"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/doapi"
)

func TestLookUp(t *testing.T) {
	server := fakeapi.New()
	t.Cleanup(server.Close)
	newClient := func(team string, denied ...string) *doapi.Client {
		credential := apitoken.Credential{Token: server.NewAPIToken(team, denied...), APIURL: server.URL + "/"}
		return doapi.NewClient(credential, time.Now, t.Logf)
	}
	live, err := server.AddCluster(fakeapi.Cluster{Team: "ours", Name: "prod"})
	if err != nil {
		t.Fatal(err)
	}
	ours, unscoped := newClient("ours"), newClient("ours", fakeapi.ScopeAccount)
	teamID, err := ours.GetTeamID(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	endpoint := Endpoint{Host: live.Endpoint, CA: string(live.CA)}
	for _, test := range []struct {
		name         string
		record       Record
		api          *doapi.Client
		expected     Status
		expectsError bool
	}{
		{"live", Record{ClusterID: live.ID}, unscoped, StatusLive, false},
		{"same team", Record{ClusterID: clusterID, TeamID: teamID}, ours, StatusDeleted, false},
		{"same token", Record{ClusterID: clusterID, TokenFingerprint: unscoped.Credential.Fingerprint()},
			unscoped, StatusDeleted, false},
		{"team not recorded", Record{ClusterID: clusterID}, unscoped, StatusUnconfirmed, false},
		{"team not readable", Record{ClusterID: clusterID, TeamID: teamID}, unscoped, StatusUnconfirmed, false},
		{"other team", Record{ClusterID: live.ID, TeamID: teamID}, newClient("theirs"), StatusUnconfirmed, true},
		{"other team, by endpoint", Record{ClusterID: live.ID, Endpoint: endpoint},
			newClient("theirs", fakeapi.ScopeAccount), StatusUnconfirmed, true},
		{"other cloud", Record{Endpoint: endpoint}, nil, StatusLive, false},
		{"other cloud, no CA", Record{Endpoint: Endpoint{Host: live.Endpoint}}, nil, StatusUnconfirmed, false},
	} {
		_, status, err := test.record.LookUp(t.Context(), test.api)
		if status != test.expected || (err != nil) != test.expectsError {
			t.Errorf("%s: got status %d and error %v", test.name, status, err)
		}
	}
}

package resolve

import (
	"testing"
	"time"

	"doks-auth/internal/doapi"
)

func getDay(n int) time.Time { return time.Date(2026, 1, n, 0, 0, 0, 0, time.UTC) }

func newCluster(id, name, region string, createdDay int) doapi.Cluster {
	return doapi.Cluster{
		ID: id, Name: name, Region: region, CreatedAt: getDay(createdDay), Tags: []string{"k8s", "live"},
	}
}

type change func(*Query, *Observation)

func byTag(query *Query, _ *Observation)         { query.Selector.Name = "tag:live" }
func inNYC(query *Query, _ *Observation)         { query.Selector.Region = "nyc1" }
func unsaved(query *Query, _ *Observation)       { query.Saved = SavedCluster{} }
func format1(query *Query, _ *Observation)       { query.Saved = SavedCluster{ID: "own"} }
func atNewServer(query *Query, _ *Observation)   { query.ServerID = "new" }
func neverSeen(_ *Query, observed *Observation)  { observed.LastSeen = time.Time{} }
func otherTeam(_ *Query, observed *Observation)  { observed.TeamMatch = TeamDifferent }
func unsureTeam(_ *Query, observed *Observation) { observed.TeamMatch = TeamUnknown }

func TestResolveCluster(t *testing.T) {
	own, renamed := newCluster("own", "prod", "nyc1", 1), newCluster("own", "old", "nyc1", 1)
	newer, far := newCluster("new", "prod", "nyc1", 21), newCluster("far", "prod", "sfo3", 21)
	green, staging := newCluster("new", "green", "nyc1", 21), newCluster("other", "staging", "nyc1", 21)
	createdOn := func(day int) doapi.Cluster { return newCluster("new", "prod", "nyc1", day) }
	untagged, hidden := own, own
	untagged.Tags, hidden.Tags = []string{"k8s"}, nil

	type expectation struct {
		outcome   Outcome
		clusterID string
	}
	matched, switched, replaced := expectation{Matched, "own"}, expectation{Switched, "new"}, expectation{
		Replaced, "new",
	}
	displaced, unmatched := expectation{Displaced, "own"}, expectation{Unmatched, "own"}
	unconfirmed, same := expectation{outcome: ReplacementUnconfirmed}, expectation{}
	type clusters = []doapi.Cluster
	type changes = []change

	for _, test := range []struct {
		name                  string
		clusters              clusters
		changes               changes
		byDefault, followName expectation
	}{
		{"matches", clusters{own}, nil, matched, same},
		{"matches beside another", clusters{newer, own}, nil, matched, same},
		{"matches for an unknown API token", clusters{own}, changes{unsureTeam}, matched, same},
		{"renamed", clusters{renamed}, nil, expectation{Renamed, "own"}, unmatched},
		{"lost its tag", clusters{untagged}, changes{byTag}, unmatched, same},
		{"tags hidden", clusters{hidden}, changes{byTag}, expectation{TagsHidden, "own"}, same},
		{"name taken", clusters{renamed, createdOn(5)}, nil, displaced, switched},
		{"tag taken", clusters{untagged, green}, changes{byTag}, displaced, switched},
		{"name taken by several", clusters{renamed, newer, far}, nil, displaced, same},
		{"replaced", clusters{newer}, nil, replaced, same},
		{"replaced in another region", clusters{far}, nil, expectation{Replaced, "far"}, same},
		{"replaced under the tag", clusters{green}, changes{byTag}, replaced, same},
		{"deleted, with several matches", clusters{far, newer}, nil, unconfirmed, same},
		{"deleted, with one match in its region", clusters{far, newer}, changes{inNYC}, replaced, same},
		{"deleted, with an older match", clusters{createdOn(15)}, nil, unconfirmed, replaced},
		{"deleted, with a match of that very time", clusters{createdOn(20)}, nil, unconfirmed, replaced},
		{"never seen, newer", clusters{createdOn(15)}, changes{neverSeen}, replaced, same},
		{"never seen, listed when saved", clusters{createdOn(10)}, changes{neverSeen}, unconfirmed, replaced},
		{"never seen, another region", clusters{far}, changes{neverSeen}, unconfirmed, expectation{Replaced, "far"}},
		{"never seen, another name", clusters{green}, changes{neverSeen, byTag}, unconfirmed, replaced},
		{"format 1", clusters{newer}, changes{format1}, replaced, same},
		{"format 1, never seen", clusters{newer}, changes{format1, neverSeen}, unconfirmed, replaced},
		{"deleted", clusters{staging}, nil, expectation{outcome: Deleted}, same},
		{"deleted from its region", clusters{far}, changes{inNYC}, expectation{outcome: Deleted}, same},
		{"another team's match", clusters{newer}, changes{otherTeam}, expectation{outcome: OtherTeam}, same},
		{"another team with no clusters", nil, changes{otherTeam}, expectation{outcome: OtherTeam}, same},
		{"an unknown team's match", clusters{newer}, changes{unsureTeam}, expectation{outcome: UnknownTeam}, same},
		{"unsaved", clusters{own, staging}, changes{unsaved}, matched, same},
		{"unsaved, no match", clusters{staging}, changes{unsaved}, expectation{outcome: NotFound}, same},
		{"unsaved, several", clusters{own, newer}, changes{unsaved}, expectation{outcome: Ambiguous}, same},
		{"unsaved, by server", clusters{own, newer}, changes{unsaved, atNewServer}, expectation{Matched, "new"}, same},
		{"unsaved, server of another name", clusters{own, green}, changes{unsaved, atNewServer}, matched, same},
	} {
		// The entry was written on day 10, and its cluster was last seen on day 20.
		query := Query{
			Selector: Selector{Name: "prod"},
			Saved:    SavedCluster{ID: "own", Name: "prod", Region: "nyc1", LastSeen: getDay(10)},
		}
		observation := Observation{Clusters: test.clusters, TeamMatch: TeamSame, LastSeen: getDay(20)}
		for _, apply := range test.changes {
			apply(&query, &observation)
		}
		for _, expected := range []expectation{test.byDefault, test.followName} {
			if expected == same {
				expected = test.byDefault
			}
			result := ResolveCluster(query, observation)
			if actual := (expectation{result.Outcome, result.Cluster.ID}); actual != expected {
				t.Errorf("%s, FollowName %t: got %v, expected %v", test.name, query.FollowName, actual, expected)
			}
			query.FollowName = true
		}
	}
}

package token

import (
	"testing"
	"time"

	"doks-auth/internal/clierror"
	"doks-auth/internal/doapi"
	"doks-auth/internal/resolve"
	"doks-auth/internal/tokencache"
)

const prodID = "3f1c0a52-7d4e-4b6a-9c1d-2e8f5a7b9c0d"

var now = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

// scenario starts as a read of prod, with a new token and a cluster list that was requested as the process started.
type scenario struct {
	request     Request
	list        tokencache.ClusterList
	record      tokencache.Record
	observation Observation
}

type change func(*scenario)

func newScenario(changes []change) (Request, Snapshot, Observation) {
	s := scenario{
		request: Request{
			Selector: resolve.Selector{Name: "prod"}, Flags: Flags{TTL: DefaultTTL},
			Client: Client{Kind: ClientReader}, StartedAt: now,
		},
		list: tokencache.ClusterList{
			RequestedAt: now, Clusters: []doapi.Cluster{{ID: prodID, Name: "prod", Endpoint: "https://prod.example"}},
		},
		record: tokencache.Record{
			ClusterID: prodID, Token: "token", CA: "ca", RequestedSeconds: 3600, GrantedSeconds: 3600,
			Expiry: now.Add(time.Hour),
		},
	}
	for _, apply := range changes {
		apply(&s)
	}
	return s.request, Snapshot{List: s.list, Records: map[string]tokencache.Record{prodID: s.record}}, s.observation
}

func writer(s *scenario)       { s.request.Client.Kind = ClientWriter }
func otherClient(s *scenario)  { s.request.Client.Kind = ClientOther }
func background(s *scenario)   { s.request.IsBackground = true }
func byID(s *scenario)         { s.request.Selector.Name = prodID }
func savedEntry(s *scenario)   { s.request.Saved.ID = prodID }
func refresh(s *scenario)      { s.request.Flags.Refresh = true }
func noToken(s *scenario)      { s.record = tokencache.Record{} }
func rejected(s *scenario)     { s.request.rejectedToken = "token" }
func stale(s *scenario)        { s.list.IsStale = true }
func afterOutage(s *scenario)  { s.record.OutageAt = now.Add(-time.Second) }
func renamed(s *scenario)      { s.list.Clusters[0].Name = "prod-old" }
func requiresSSO(s *scenario)  { s.list.Clusters[0].SSO.Required = true }
func otherServer(s *scenario)  { s.request.Server.URL = "https://other.example" }
func serverWithCA(s *scenario) { s.request.Server.CA = []byte("ca") }

func byServer(s *scenario) {
	s.request.Selector.Name, s.request.Server.URL = "", "https://prod.example"
}

func withNameMatch(s *scenario) {
	s.list.Clusters = append(s.list.Clusters,
		doapi.Cluster{ID: "green", Name: "prod", Endpoint: "https://green.example"})
}

func listAge(age time.Duration) change {
	return func(s *scenario) { s.list.RequestedAt = now.Add(-age) }
}

func expiresIn(remaining time.Duration) change {
	return func(s *scenario) { s.record.Expiry = now.Add(remaining) }
}

func recheck(maxAge time.Duration) change {
	return func(s *scenario) { s.request.Flags.Recheck = &maxAge }
}

func apiError(kind clierror.Kind) change {
	return func(s *scenario) { s.observation.Err = clierror.New(kind, "error") }
}

func clusterState(state string) change {
	return func(s *scenario) { s.list.Clusters[0].Status.State, s.list.Clusters[0].Endpoint = state, "" }
}

func TestDecide(t *testing.T) {
	const hit, wholeTimeout = -1, 0
	type changes = []change
	for _, test := range []struct {
		name    string
		changes changes
		// expected is hit, or else the outage timeout of the refresh.
		expected time.Duration
	}{
		{"read at 5 minutes", changes{listAge(5 * time.Minute)}, hit},
		{"read after 5 minutes", changes{listAge(301 * time.Second)}, readOutageTimeout},
		{"read of a stale list", changes{stale}, readOutageTimeout},
		{"read of a list from the future", changes{listAge(-time.Second)}, readOutageTimeout},
		{"read after an outage", changes{listAge(time.Hour), afterOutage}, hit},
		{"write with a list requested since its start", changes{writer}, hit},
		{"write with any older list", changes{writer, listAge(time.Nanosecond)}, writeOutageTimeout},
		{"write with a list from the future", changes{writer, listAge(-time.Second)}, writeOutageTimeout},
		{"write after an outage", changes{writer, listAge(time.Second), afterOutage}, writeOutageTimeout},
		{"write by ID", changes{writer, byID, listAge(24 * time.Hour)}, hit},
		{"write by server", changes{writer, byServer, listAge(24 * time.Hour)}, hit},
		{"other client at 5 seconds", changes{otherClient, listAge(5 * time.Second)}, hit},
		{"other client after 5 seconds", changes{otherClient, listAge(6 * time.Second)}, writeOutageTimeout},
		{"write with --recheck=1m", changes{writer, recheck(time.Minute), listAge(time.Minute)}, hit},
		{"read with --recheck=1m", changes{recheck(time.Minute), listAge(2 * time.Minute)}, readOutageTimeout},
		{"read with --recheck=0s", changes{recheck(0), listAge(time.Nanosecond), afterOutage}, wholeTimeout},
		{"ID with --recheck=0s", changes{byID, recheck(0), listAge(time.Nanosecond)}, wholeTimeout},
		{"background at 30 seconds", changes{background, listAge(30 * time.Second)}, hit},
		{"background after 30 seconds", changes{background, listAge(31 * time.Second), afterOutage}, wholeTimeout},
		{"10 minutes left", changes{expiresIn(10 * time.Minute)}, hit},
		{"9 minutes left", changes{expiresIn(9 * time.Minute)}, readOutageTimeout},
		{"9 minutes left, write by ID", changes{writer, byID, expiresIn(9 * time.Minute)}, readOutageTimeout},
		{"14 minutes left, background", changes{background, expiresIn(14 * time.Minute)}, wholeTimeout},
		{"expired", changes{expiresIn(30 * time.Second), afterOutage}, wholeTimeout},
		{"no token", changes{noToken}, wholeTimeout},
		{"rejected token", changes{rejected}, wholeTimeout},
		{"--refresh", changes{refresh}, wholeTimeout},
		{"another server", changes{otherServer}, wholeTimeout},
		{"single sign-on now required", changes{requiresSSO}, wholeTimeout},
		{"name lost", changes{renamed}, wholeTimeout},
		{"name ambiguous", changes{withNameMatch}, wholeTimeout},
		{"entry renamed", changes{savedEntry, renamed}, hit},
		{"entry displaced", changes{savedEntry, renamed, withNameMatch, afterOutage}, wholeTimeout},
	} {
		request, snapshot, _ := newScenario(test.changes)
		decision := Decide(request, snapshot, NewPolicy(request), now)
		actual := decision.OutageTimeout
		if decision.Reason == "" && decision.Record.Token == "token" {
			actual = hit
		}
		if actual != test.expected || decision.Reason == "" && actual != hit {
			t.Errorf("%s: got %+v, expected %s", test.name, decision, test.expected)
		}
	}
}

func TestDecide_IssuesOnlyFromANewList(t *testing.T) {
	for _, reason := range []change{noToken, expiresIn(9 * time.Minute)} {
		request, snapshot, _ := newScenario([]change{reason, byID})
		if decision := Decide(request, snapshot, NewPolicy(request), now); decision.MaxAge != 0 {
			t.Errorf("MaxAge is %s as %s", decision.MaxAge, decision.Reason)
		}
	}
}

func TestPlanRefresh(t *testing.T) {
	outage := apiError(clierror.Unavailable)
	type changes = []change
	for _, test := range []struct {
		name     string
		changes  changes
		expected Action
	}{
		{"fresh token", nil, ActionReuse},
		{"by server", changes{byServer}, ActionReuse},
		{"entry renamed", changes{savedEntry, renamed}, ActionReuse},
		{"no token", changes{noToken}, ActionIssue},
		{"token due", changes{expiresIn(9 * time.Minute)}, ActionIssue},
		{"token rejected", changes{rejected}, ActionIssue},
		{"--refresh", changes{refresh}, ActionIssue},
		{"single sign-on", changes{requiresSSO}, ActionLogIn},
		{"provisioning", changes{clusterState("provisioning")}, ActionWait},
		{"failed cluster", changes{clusterState("error")}, ActionFail},
		{"name lost", changes{renamed}, ActionReportResolution},
		{"name ambiguous", changes{withNameMatch}, ActionReportResolution},
		{"entry displaced", changes{savedEntry, renamed, withNameMatch}, ActionReportResolution},
		{"by an unknown server", changes{byServer, otherServer}, ActionReportResolution},
		{"another server", changes{otherServer, noToken}, ActionRejectServer},
		{"another server with another CA", changes{otherServer, serverWithCA}, ActionRejectServer},
		{"possible tunnel", changes{otherServer, serverWithCA, noToken}, ActionIssue},
		{"outage", changes{outage}, ActionFallBack},
		{"outage, write", changes{outage, writer, expiresIn(time.Minute)}, ActionFallBack},
		{"outage, --recheck=0s", changes{outage, recheck(0)}, ActionFail},
		{"outage, expired", changes{outage, expiresIn(time.Second)}, ActionFail},
		{"outage, rejected", changes{outage, rejected}, ActionFail},
		{"outage, another server", changes{outage, otherServer}, ActionFail},
		{"outage, known to be displaced", changes{outage, savedEntry, renamed, withNameMatch}, ActionFail},
		{"API token rejected", changes{apiError(clierror.AccessDenied)}, ActionFail},
		{"token command failed", changes{apiError(clierror.NoAPIToken)}, ActionFail},
	} {
		request, snapshot, observation := newScenario(test.changes)
		plan := PlanRefresh(request, snapshot, observation, NewPolicy(request), now)
		if plan.Action != test.expected || plan.Action == ActionFail && plan.Err == nil {
			t.Errorf("%s: got %+v, expected action %d", test.name, plan, test.expected)
		}
	}
}

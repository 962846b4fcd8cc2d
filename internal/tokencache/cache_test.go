package tokencache

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"testing"
	"time"

	"doks-auth/internal/clierror"
	"doks-auth/internal/doapi"
	"doks-auth/internal/sso"
)

func getTime(minute int) time.Time { return time.Date(2027, 1, 4, 12, minute, 0, 0, time.UTC) }

func readSample(t testing.TB, name string) []byte {
	t.Helper()
	content, err := os.ReadFile("../../testdata/formats/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func newCacheWith(t *testing.T, name string, content []byte) Cache {
	t.Helper()
	cache := Cache{Directory: t.TempDir(), Logf: t.Logf}
	if err := os.WriteFile(filepath.Join(cache.Directory, name), content, 0o600); err != nil {
		t.Fatal(err)
	}
	return cache
}

func TestGetRecord_Format1(t *testing.T) {
	expected := Record{
		Format: 1, Key: "key", IsAmbiguous: true, ClusterID: "id", Name: "prod", Endpoint: "https://prod.example",
		CA: "ca", Token: "token", RequestedSeconds: 3600, GrantedSeconds: 3000, APIExpiry: getTime(51),
		Expiry: getTime(50), CheckedAt: getTime(1), OutageAt: getTime(7), RejectedAt: getTime(0),
	}
	actual := newCacheWith(t, "key.json", readSample(t, "cache-entry-1.json")).GetRecord("key")
	if !reflect.DeepEqual(actual, expected) {
		t.Errorf("got %+v", actual)
	}
}

func TestGetSession_Format1(t *testing.T) {
	expected := sso.Session{
		IDToken: "id-token", RefreshToken: "refresh-token", GrantedAt: getTime(0), Expiry: getTime(60),
		FailedAt: getTime(2), RepeatedAt: getTime(3),
		Failure: clierror.New(clierror.AccessDenied, "the issuer refused the login").
			WithHint("ask its administrator for access"),
	}
	cache := newCacheWith(t, "b6f75813b44167083de7e118ba0a51ca.sso", readSample(t, "sso-session-1.json"))
	if actual := cache.GetSession("https://issuer.example client"); !reflect.DeepEqual(actual, expected) {
		t.Errorf("got %+v", actual)
	}
}

func TestGetClusterList_Format1(t *testing.T) {
	cache := newCacheWith(t, "key.clusters", readSample(t, "cluster-list-1.jsonl"))
	expected := ClusterList{
		Format: 1, RequestedAt: getTime(1), IsStale: true, ClockSkew: new(2 * time.Second),
		TokenFingerprint: "fingerprint",
		Clusters: []doapi.Cluster{
			{
				ID: "id", Name: "prod", Region: "nyc1", Endpoint: "https://prod.example", Tags: []string{"k8s"},
				CreatedAt: getTime(0),
			},
			{ID: "other", Name: "staging"},
		},
	}
	if actual := cache.GetClusterList("key"); !reflect.DeepEqual(actual, expected) {
		t.Errorf("got %+v", actual)
	}
	if actual := cache.GetClusterList("key", "staging"); !reflect.DeepEqual(actual.Clusters, expected.Clusters[1:]) {
		t.Errorf("filtered by name, got %+v", actual)
	}
}

func TestPutClusterList_KeepsTheLaterRequest(t *testing.T) {
	for _, test := range []struct{ stored, put, now, expected int }{
		{1, 2, 3, 2},
		{2, 1, 3, 2},
		{9, 1, 3, 1}, // the clock has jumped back
	} {
		cache, now := Cache{Directory: t.TempDir(), Logf: t.Logf}, func() time.Time { return getTime(test.now) }
		cache.PutClusterList("key", ClusterList{RequestedAt: getTime(test.stored)}, now)
		cache.PutClusterList("key", ClusterList{RequestedAt: getTime(test.put)}, now)
		if actual := cache.GetClusterListTime("key"); !actual.Equal(getTime(test.expected)) {
			t.Errorf("%+v: kept the list of %s", test, actual)
		}
	}
}

// An update that has read a record before its removal must not write it back afterwards.
func TestUpdateRecord_CannotRestoreARemovedToken(t *testing.T) {
	cache, key := Cache{Directory: t.TempDir(), Logf: t.Logf}, NewKey("key")
	cache.PutRecord(key, Record{ClusterID: "id", CA: "ca", Token: "token"})
	var removal sync.WaitGroup
	var removedCount int
	var err error
	cache.UpdateRecord(key, func(record *Record) {
		removal.Go(func() { removedCount, err = cache.Clear() })
		time.Sleep(50 * time.Millisecond)
		record.OutageAt = getTime(1)
	})
	removal.Wait()
	if record := cache.GetRecord(key); err == nil && (removedCount != 1 || record.Token != "") {
		t.Errorf("after removing %d tokens, the cache has %+v", removedCount, record)
	}
}

func TestGetClientFailure(t *testing.T) {
	cache := Cache{Directory: t.TempDir(), Logf: t.Logf}
	cache.PutClientFailure(100, "request", clierror.New(clierror.NotReady, "message"), getTime(0))
	for _, test := range []struct {
		pid      int
		request  Key
		elapsed  time.Duration
		expected string
	}{
		{100, "request", 2 * time.Second, "message"},
		{100, "request", 3 * time.Second, "<nil>"},
		{100, "other", 0, "<nil>"},
		{100 + clientFailureSlotCount, "request", 0, "<nil>"},
	} {
		err := cache.GetClientFailure(test.pid, test.request, getTime(0).Add(test.elapsed))
		if fmt.Sprint(err) != test.expected {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}

func FuzzRecord(f *testing.F) {
	f.Add(readSample(f, "cache-entry-1.json"))
	f.Add([]byte(`{"format":1,"key":"other","id":"a","ca":"b","token":"c"}`))
	f.Fuzz(func(t *testing.T, content []byte) {
		record := newCacheWith(t, "key.json", content).GetRecord("key")
		if record.Token != "" && (record.Key != "key" || record.ClusterID == "" || record.CA == "") {
			t.Fatalf("would serve %+v", record)
		}
	})
}

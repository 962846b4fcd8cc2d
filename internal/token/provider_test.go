package token

import (
	"path/filepath"
	"testing"
	"time"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/clusterstate"
	"doks-auth/internal/resolve"
	"doks-auth/internal/tokencache"
)

// The digests name files that users have stored.
func TestKeyDigests(t *testing.T) {
	credential := apitoken.Credential{APIURL: "https://api.example/", Token: "api-token"}
	p := NewProvider(credential, tokencache.Cache{}, clusterstate.Store{}, time.Now)
	byName := resolve.Selector{Name: "prod", Region: "nyc1"}
	for expected, actual := range map[tokencache.Key]tokencache.Key{
		"cea7f1baef5fd645a5c6514777f855f3": p.getClusterKey(prodID, Flags{TTL: DefaultTTL}),
		"4a0d1715b4ecab9ecd67988d10b863ef": p.getClusterKey(prodID, Flags{TTL: 8 * time.Hour, SSO: true}),
		"55f209bee77229c34e2d1bd979f9afe7": p.getRecordKey(byName, Flags{TTL: DefaultTTL}),
		"ce8fdf6eb0a520e6659bb196561d35e0": p.getListKey(),
	} {
		if actual != expected {
			t.Errorf("the digest is %s, expected %s", actual, expected)
		}
	}
	// Kubeconfig entries store this one.
	if actual := credential.Fingerprint(); actual != "c405901e5058" {
		t.Errorf("the fingerprint is %s", actual)
	}
}

func newTestProvider(t *testing.T) *Provider {
	credential := apitoken.Credential{APIURL: "https://api.example/", Token: "api-token"}
	cache := tokencache.Cache{Directory: filepath.Join(t.TempDir(), "cache"), Logf: t.Logf}
	return NewProvider(credential, cache, clusterstate.Store{}, time.Now)
}

func newTestRecord(token string) tokencache.Record {
	return tokencache.Record{
		ClusterID: prodID, Name: "prod", Endpoint: "https://prod.example", CA: "CA", Token: token,
	}
}

func TestUpdateIfCurrent_LeavesNewerToken(t *testing.T) {
	p, flags := newTestProvider(t), Flags{TTL: DefaultTTL}
	key := p.getClusterKey(prodID, flags)
	p.Cache.PutRecord(key, newTestRecord("new"))
	for _, test := range []struct{ heldToken, expected string }{{"old", "new"}, {"new", "updated"}} {
		p.updateIfCurrent(flags, newTestRecord(test.heldToken),
			func(stored *tokencache.Record) { stored.Token = "updated" })
		if actual := p.Cache.GetRecord(key).Token; actual != test.expected {
			t.Errorf("after an update with token %q, the cache has %q", test.heldToken, actual)
		}
	}
}

// Without a cluster list, a record that was stored under an ambiguous name cannot say which cluster is meant.
func TestLoadSnapshot_IgnoresAmbiguousRecord(t *testing.T) {
	request := Request{Selector: resolve.Selector{Name: "prod"}, Flags: Flags{TTL: DefaultTTL}}
	for isAmbiguous, expectedCount := range map[bool]int{false: 1, true: 0} {
		p := newTestProvider(t)
		record := newTestRecord("token")
		record.IsAmbiguous = isAmbiguous
		p.Cache.PutRecord(p.getRecordKey(request.Selector, request.Flags), record)
		if actual := len(p.loadSnapshot(request).List.Clusters); actual != expectedCount {
			t.Errorf("IsAmbiguous is %t: %d clusters, expected %d", isAmbiguous, actual, expectedCount)
		}
	}
}

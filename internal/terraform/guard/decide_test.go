package guard

import (
	"errors"
	"strings"
	"testing"

	"doks-auth/internal/clierror"
	"doks-auth/internal/doapi"
)

const (
	clusterID      = "3f1c0a52-7d4e-4b6a-9c1d-2e8f5a7b9c0d"
	clusterAddress = "digitalocean_kubernetes_cluster.this"
)

// newReplacement returns a plan that replaces a live cluster without consent.
func newReplacement() Request {
	return Request{
		Stack:   Stack{Program: "terraform", Command: "doks-auth", Address: clusterAddress},
		Planned: Planned{Action: ActionCreate, Version: "1.34.2-do.0", Region: "nyc1", Size: "small"},
		Current: Current{ID: clusterID, Status: StatusLive, Address: clusterAddress, Cluster: doapi.Cluster{
			ID: clusterID, Name: "prod", Region: "nyc1", Version: "1.34.2-do.0",
			NodePools: []doapi.NodePool{{Size: "small"}},
		}},
		IsRefreshed: true,
		Options: doapi.Options{
			Versions: []doapi.Option{{Slug: "1.34.2-do.0"}},
			Sizes:    []doapi.Option{{Slug: "small"}, {Slug: "large"}},
		},
	}
}

func TestDecide(t *testing.T) {
	stateErr := errors.New("no backend")
	for _, test := range []struct {
		name   string
		change func(*Request)
		// expected is a part of the denial without consent, and expectedWithConsent with it. Empty means allowed.
		expected, expectedWithConsent string
	}{
		{"replacement", func(*Request) {}, `would destroy cluster "prod"`, ""},
		{"first create", func(r *Request) { r.Current = Current{} }, "", ""},
		{"deleted", func(r *Request) { r.Current.Status = StatusDeleted }, "", ""},
		{"unconfirmed", func(r *Request) { r.Current.Status = StatusUnconfirmed }, "cannot be confirmed", ""},
		{"resized pool", func(r *Request) { r.Planned.Size = "large" }, `size = "small"`, ""},
		{"short pin", func(r *Request) { r.Planned.Version = "1.34" }, `version = "1.34.2-do.0"`, ""},
		{"tainted", func(r *Request) { r.Current.IsTainted = true }, "terraform untaint " + clusterAddress, ""},
		{"renamed", func(r *Request) { r.Stack.Address += "2" }, "terraform state mv", ""},
		{"pending snapshot", func(r *Request) { r.HasSnapshot = true }, "--restore-state", ""},
		{"switch", func(r *Request) { r.Planned = Planned{Action: ActionUse, ID: "other"} }, "would switch", ""},
		{"unmanaged name", func(r *Request) { r.Current.Origin = OriginUnmanaged }, "to = " + clusterAddress, ""},

		{"superseded", func(r *Request) { r.Planned.Version = "1.33.1-do.0" }, "is lower", "not offer the version"},
		{"unlisted size", func(r *Request) { r.Planned.Size = "gpu" }, "size gpu", SkipOptionsVariable},
		{"options skipped", func(r *Request) { r.Planned.Size, r.SkipOptions = "gpu", clusterID }, "destroy", ""},
		{"options skipped for another", func(r *Request) { r.Planned.Size, r.SkipOptions = "gpu", "1" }, "gpu", "gpu"},
		{"options unread", func(r *Request) { r.OptionsError = stateErr }, "not be read", "not be read"},
		{"protected", func(r *Request) { r.Current.HasProtection = true }, "protection", "protection"},
		{"no refresh", func(r *Request) { r.IsRefreshed = false }, "skips the refresh", "skips the refresh"},
		{"state unread", func(r *Request) { r.StateError = stateErr }, "no backend", SkipSnapshotVariable},
		{"snapshot skipped", func(r *Request) { r.StateError, r.SkipSnapshot = stateErr, clusterID }, "destroy", ""},
		{"no guard", func(r *Request) { r.Current.Origin = OriginState }, "No guard", "No guard"},
		{"no guard, no objects", func(r *Request) {
			r.Current.Origin, r.HasNoObjects = OriginState, true
		}, "destroy", ""},
		{"no guard, by name", func(r *Request) { r.Current.Origin = OriginName }, "No guard", "No guard"},

		{"removal", func(r *Request) { r.Planned = Planned{Action: ActionRemove} }, "", ""},
		{"removal with snapshot", func(r *Request) {
			r.Planned, r.HasSnapshot = Planned{Action: ActionRemove}, true
		}, "--restore-state", "--restore-state"},
		{"removal with no guard", func(r *Request) {
			r.Planned, r.Current.Origin = Planned{Action: ActionRemove}, OriginState
		}, "no guard has recorded", "no guard has recorded"},
		{"unconfirmed removal", func(r *Request) {
			r.Planned, r.Current.Status = Planned{Action: ActionRemove}, StatusUnconfirmed
		}, "cannot be confirmed", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			for consent, expected := range map[string]string{
				"": test.expected, "true": test.expected, clusterID[:35] + "e": test.expected,
				clusterID: test.expectedWithConsent, " " + strings.ToUpper(clusterID) + "\r": test.expectedWithConsent,
			} {
				request := newReplacement()
				test.change(&request)
				request.Consent = consent
				actual := ""
				if err := Decide(request); err != nil {
					actual = err.Error() + "\n" + strings.Join(clierror.From(err).Hints, "\n")
				}
				if (actual == "") != (expected == "") || !strings.Contains(actual, expected) {
					t.Errorf("with consent %q, expected %q:\n%s", consent, expected, actual)
				}
				// A denial offers a replacement exactly when that would be allowed.
				offersReplacement := strings.Count(actual, "terraform apply -var doks_auth_replace="+clusterID) == 1
				if actual != "" && offersReplacement != (test.expectedWithConsent == "") {
					t.Errorf("with consent %q, offersReplacement is %t:\n%s", consent, offersReplacement, actual)
				}
			}
		})
	}
}

func TestIsVersionLess(t *testing.T) {
	ordered := []string{"1.9.0-do.0", "1.34", "1.34.2-do.9", "1.34.2-do.10", "1.34.2", "v1.35.0-do.0"}
	for i, a := range ordered {
		for j, b := range ordered {
			if isVersionLess(a, b) != (i < j) {
				t.Errorf("isVersionLess(%q, %q) is %t", a, b, i >= j)
			}
		}
		if isVersionLess("latest", a) || isVersionLess(a, "latest") {
			t.Errorf("latest is ordered against %q", a)
		}
	}
}

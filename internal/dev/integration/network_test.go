package integration_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
)

// startProxy tunnels every CONNECT to target, and counts them.
func startProxy(t *testing.T, target string) (url string, tunnels *atomic.Int32) {
	tunnels = new(atomic.Int32)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		tunnels.Add(1)
		server, err := net.Dial("tcp", strings.TrimPrefix(target, "https://"))
		if err != nil {
			t.Error(err)
			return
		}
		defer server.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer client.Close()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, server) }()
		_, _ = io.Copy(server, client)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL, tunnels
}

func TestAPI_UsesProxyVariables(t *testing.T) {
	u := testenv.NewUser(t)
	prod := u.AddCluster("prod")
	api, ca, err := fakeapi.StartTLS(u.API.Handler())
	u.RequireNoError(err)
	defer api.Close()
	proxy, tunnels := startProxy(t, api.URL)
	// Go bypasses a proxy for loopback, but not when its name is spelled in capitals.
	u = u.WithEnv("DIGITALOCEAN_API_URL", strings.Replace(api.URL, "127.0.0.1", "LOCALHOST", 1)).
		WithEnv("HTTPS_PROXY", proxy)

	u.RequireFailure("certificate", "doks-auth", "token", "prod")
	assertValidToken(u, prod, u.WithEnv("SSL_CERT_FILE", u.WriteFile("ca.pem", string(ca))).
		Run("doks-auth", "token", "prod"))
	if n := tunnels.Load(); n != 2 {
		t.Errorf("%d tunnels, expected one for each run", n)
	}
}

func TestAPI_FollowsNoRedirectOrLink(t *testing.T) {
	u := testenv.NewUser(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("another host was called")
	}))
	defer elsewhere.Close()

	u.API.InjectFault(fakeapi.Fault{
		Status: http.StatusTemporaryRedirect, Header: http.Header{"Location": {elsewhere.URL}}, Times: 1,
	})
	u.RequireFailure("a redirect, which is never followed", "doks-auth", "token", "prod")

	u.API.InjectFault(fakeapi.Fault{Status: http.StatusOK, Times: 1,
		Body: `{"kubernetes_clusters":[{"id":"a","name":"other"}],` +
			`"links":{"pages":{"next":"` + elsewhere.URL + `/v2/kubernetes/clusters?page=2"}}}`})
	u.API.TakeCounts()
	u.RequireFailure(`no cluster named "prod"`, "doks-auth", "token", "prod")
	if calls := u.API.TakeCounts().Requests; calls != 2 {
		t.Errorf("%d calls, expected the second page from the API itself", calls)
	}
}

// A cluster deleted between two pages moves the requested one onto the page that was already read.
func TestAPI_RereadsAShiftedList(t *testing.T) {
	u := testenv.NewUser(t)
	first := u.AddCluster("doomed")
	for i := range 199 {
		u.AddCluster(fmt.Sprint("filler-", i))
	}
	prod := u.AddCluster("prod")
	handler := u.API.Handler()
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("page") == "2" {
			u.API.DeleteCluster(first.ID)
		}
		handler.ServeHTTP(w, r)
	}))
	defer front.Close()
	assertValidToken(u, prod, u.WithEnv("DIGITALOCEAN_API_URL", front.URL).Run("doks-auth", "token", "prod"))
}

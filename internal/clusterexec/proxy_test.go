package clusterexec

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"doks-auth/internal/apiserver"
	"doks-auth/internal/dev/fakeapi"
)

func newToken(value string) Token { return Token{Value: value, Expiry: time.Now().Add(time.Hour)} }

// startTestProxy returns a client of a proxy to a server that accepts only the token "valid".
func startTestProxy(t *testing.T, handler http.HandlerFunc, token Token, renew RenewFunc) apiserver.Client {
	server, ca, err := fakeapi.StartTLS(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer valid" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler(w, r)
	}))
	requireNoError(t, err)
	t.Cleanup(server.Close)
	credentials := apiserver.Credentials{Endpoint: server.URL, CA: string(ca)}
	upstream, err := apiserver.NewClient(apiserver.Server{}, credentials)
	requireNoError(t, err)
	proxy, err := StartProxy(upstream, token, renew)
	requireNoError(t, err)
	t.Cleanup(func() { proxy.Close() })
	client, err := apiserver.NewClient(apiserver.Server{}, proxy.Credentials)
	requireNoError(t, err)
	return client
}

func sendRequest(t *testing.T, client apiserver.Client, method, uri, body string) (status int, responseBody string) {
	request, _ := http.NewRequest(method, uri, strings.NewReader(body))
	response, err := client.RoundTrip(request)
	if err != nil {
		t.Error(err)
		return 0, ""
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(content)
}

func TestProxy_ForwardsOverOneConnection(t *testing.T) {
	client := startTestProxy(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %s %s from %s", r.Method, r.RequestURI, body, r.RemoteAddr)
	}, newToken("valid"), nil)
	const uri = "/apis/a%2Fb?labelSelector=a%3Db%2Cc&command=x&command=y"
	_, first := sendRequest(t, client, http.MethodPatch, uri, "patch")
	client.Close()
	_, second := sendRequest(t, client, http.MethodPatch, uri, "patch")
	if !strings.HasPrefix(first, "PATCH "+uri+" patch from ") || second != first {
		t.Errorf("the server saw %q and %q", first, second)
	}
	for _, secret := range []string{"", "valid"} {
		if status, _ := sendRequest(t, client.WithToken(secret), http.MethodGet, "/", ""); status != 401 {
			t.Errorf("status %d with the secret %q, expected 401", status, secret)
		}
	}
}

func TestProxy_RenewsToken(t *testing.T) {
	expired := Token{Value: "valid", Expiry: time.Now().Add(-time.Second)}
	errRenewal := errors.New("renewal failed")
	for _, c := range []struct {
		name, body          string
		first, renewed      Token
		renewalErr          error
		isRejected          bool
		expectedFirstStatus int
		expectedLaterStatus int
	}{
		{"expired", "write", expired, newToken("valid"), nil, false, 200, 200},
		{"expired, renewal fails", "", expired, Token{}, errRenewal, false, 502, 502},
		{"revoked, no body", "", newToken("revoked"), newToken("valid"), nil, true, 200, 200},
		{"revoked, body is not resent", "write", newToken("revoked"), newToken("valid"), nil, true, 401, 200},
		{"revoked, renewal fails", "", newToken("revoked"), Token{}, errRenewal, true, 401, 401},
		{"every token is rejected", "", newToken("revoked"), newToken("rejected"), nil, true, 401, 401},
	} {
		t.Run(c.name, func(t *testing.T) {
			var renewalCount atomic.Int32
			renew := func(isRejected bool) (Token, error) {
				renewalCount.Add(1)
				if isRejected != c.isRejected {
					t.Errorf("isRejected is %t", isRejected)
				}
				return c.renewed, c.renewalErr
			}
			client := startTestProxy(t, func(http.ResponseWriter, *http.Request) {}, c.first, renew)
			checkStatus := func(expected int) {
				if status, _ := sendRequest(t, client, http.MethodPost, "/", c.body); status != expected {
					t.Errorf("status %d, expected %d", status, expected)
				}
			}
			checkStatus(c.expectedFirstStatus)
			var group sync.WaitGroup
			for range 4 {
				group.Go(func() { checkStatus(c.expectedLaterStatus) })
			}
			group.Wait()
			if renewalCount.Load() != 1 {
				t.Errorf("%d renewals, expected 1", renewalCount.Load())
			}
		})
	}
}

// The server ends the response only when the client leaves, so a proxy that buffers never delivers the line.
func TestProxy_StreamsResponse(t *testing.T) {
	client := startTestProxy(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, "log line")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}, newToken("valid"), nil)
	request, _ := http.NewRequest(http.MethodGet, "/log?follow=true", nil)
	response, err := client.RoundTrip(request)
	requireNoError(t, err)
	defer response.Body.Close()
	if line, err := bufio.NewReader(response.Body).ReadString('\n'); line != "log line\n" {
		t.Errorf("read %q, %v", line, err)
	}
}

func TestProxy_UpgradesConnection(t *testing.T) {
	client := startTestProxy(t, func(w http.ResponseWriter, r *http.Request) {
		connection, buffer, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer connection.Close()
		fmt.Fprintf(connection, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: %s\r\n\r\n",
			r.Header.Get("Upgrade"))
		_, _ = io.Copy(connection, buffer)
	}, newToken("valid"), nil)
	for _, protocol := range []string{"websocket", "SPDY/3.1"} {
		request, _ := http.NewRequest(http.MethodPost, "/exec", nil)
		request.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {protocol}}
		response, err := client.RoundTrip(request)
		requireNoError(t, err)
		if response.StatusCode != http.StatusSwitchingProtocols {
			t.Fatalf("%s: status %d", protocol, response.StatusCode)
		}
		fmt.Fprintln(response.Body.(io.Writer), "ping")
		if line, err := bufio.NewReader(response.Body).ReadString('\n'); line != "ping\n" {
			t.Errorf("%s: read %q, %v", protocol, line, err)
		}
		response.Body.Close()
	}
}

package clusterexec

import (
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"doks-auth/internal/apiserver"
	"doks-auth/internal/loopback"
)

// retryInterval keeps a failing renewal, or a cluster that rejects every token, from causing API calls on each request.
const retryInterval = 10 * time.Second

// Token is a cluster token, with the time at which to stop using it.
type Token struct {
	Value  string
	Expiry time.Time
}

// RenewFunc returns a token in place of one that has expired or, if isRejected, that got a 401.
type RenewFunc func(isRejected bool) (Token, error)

// StartProxy forwards requests to client's API server over connections that it keeps open, and adds the token.
func StartProxy(client apiserver.Client, token Token, renew RenewFunc) (*loopback.Server, error) {
	return loopback.Start(&httputil.ReverseProxy{
		// The client sets the host. ReverseProxy flushes a response of unknown length, such as a watch, at once.
		Rewrite:   func(*httputil.ProxyRequest) {},
		Transport: &renewingTransport{client: client, renew: renew, token: token},
		ErrorLog:  log.New(io.Discard, "", 0),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			loopback.WriteStatus(w, http.StatusBadGateway, metav1.StatusReasonUnknown, "doks-auth: "+err.Error())
		},
	})
}

type renewingTransport struct {
	client apiserver.Client
	renew  RenewFunc

	mutex sync.Mutex
	token Token
	// renewedAt and renewalErr describe the last call of renew.
	renewedAt  time.Time
	renewalErr error
}

func (t *renewingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	token, err := t.getToken("")
	if err != nil {
		return nil, err
	}
	response, err := t.client.WithToken(token).RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusUnauthorized {
		return response, err
	}
	// A body has been consumed, so only the next request can use the new token.
	if renewed, err := t.getToken(token); err == nil && renewed != token && request.Body == nil {
		response.Body.Close()
		return t.client.WithToken(renewed).RoundTrip(request)
	}
	return response, nil
}

// getToken renews the token if it has expired or is rejectedToken. Parallel requests share one renewal.
func (t *renewingTransport) getToken(rejectedToken string) (string, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	// The monotonic clock stops while the machine is suspended.
	now := time.Now().Round(0)
	isRejected, isExpired := t.token.Value == rejectedToken, !now.Before(t.token.Expiry)
	if !isRejected && !isExpired {
		return t.token.Value, nil
	}
	if now.Sub(t.renewedAt).Abs() >= retryInterval {
		token, err := t.renew(isRejected)
		if err == nil {
			t.token = token
		}
		t.renewedAt, t.renewalErr = time.Now(), err
	}
	return t.token.Value, t.renewalErr
}

package apiserver

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"net/url"
)

// Credentials authenticate to one cluster.
type Credentials struct {
	Endpoint string
	// CA is the cluster's CA in PEM. The client trusts no other.
	CA    string
	Token string
}

// Client sends authenticated requests to one API server. It follows no redirect.
type Client struct {
	baseURL   *url.URL
	token     string
	transport *http.Transport
}

// NewClient returns a client that connects as route does, or directly to the endpoint if route is unknown.
func NewClient(route Server, credentials Credentials) (Client, error) {
	baseURL, err := url.Parse(normalizeURL(cmp.Or(route.URL, credentials.Endpoint)))
	if err != nil || baseURL.Scheme != "https" {
		return Client{}, errors.New("the cluster's endpoint is not an https URL")
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM([]byte(credentials.CA)) {
		return Client{}, errors.New("the cluster's CA is not a certificate")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: roots, ServerName: route.TLSServerName}
	// Only HTTP/1 can upgrade a connection, as kubectl exec and port-forward do.
	transport.Protocols = new(http.Protocols)
	transport.Protocols.SetHTTP1(true)
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	if route.ProxyURL != "" {
		proxyURL, err := url.Parse(route.ProxyURL)
		if err != nil {
			return Client{}, errors.New("the kubeconfig's proxy-url is not a URL")
		}
		transport.Proxy = http.ProxyURL(proxyURL)
	}
	return Client{baseURL: baseURL, token: credentials.Token, transport: transport}, nil
}

// WithToken returns a client that sends another token over the same connections.
func (c Client) WithToken(token string) Client {
	c.token = token
	return c
}

// RoundTrip sends the request's path and query to the API server, whatever host the request names.
func (c Client) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Host = ""
	request.URL.Scheme, request.URL.Host = c.baseURL.Scheme, c.baseURL.Host
	request.URL.Path = c.baseURL.Path + request.URL.Path
	request.Header.Set("Authorization", "Bearer "+c.token)
	return c.transport.RoundTrip(request)
}

// GetStatus sends a GET request for uri, a path with an optional query, and returns the HTTP status code.
func (c Client) GetStatus(ctx context.Context, uri string) (int, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, uri, nil)
	if err != nil {
		return 0, err
	}
	response, err := c.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

// Close closes the client's idle connections.
func (c Client) Close() { c.transport.CloseIdleConnections() }

// Probe returns the status code of /version, which any user may read and which returns 401 for an invalid token.
func Probe(ctx context.Context, route Server, credentials Credentials) (int, error) {
	client, err := NewClient(route, credentials)
	if err != nil {
		return 0, err
	}
	defer client.Close()
	return client.GetStatus(ctx, "/version")
}

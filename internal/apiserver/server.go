// Package apiserver matches a client's server against a cluster, and calls Kubernetes API servers.
package apiserver

import (
	"bytes"
	"cmp"
	"encoding/pem"
	"net"
	"net/url"
	"slices"
	"strings"
)

// Server is the Kubernetes API server that the caller is about to call. The zero value is unknown.
type Server struct {
	URL string
	// CA is what the caller verifies the server against, in PEM. It is empty if the caller skips that.
	CA            []byte
	TLSServerName string
	ProxyURL      string
}

// String leaves out any password in the URL.
func (s Server) String() string { return strings.TrimSuffix(normalizeURL(s.URL), ":443") }

// IsKnown reports whether the caller specified which server it uses.
func (s Server) IsKnown() bool { return s.URL != "" }

// Matches reports whether a token sent to the server can only reach the given cluster.
func (s Server) Matches(endpoint, ca string) bool {
	address := normalizeURL(s.URL)
	if address != "" && address == normalizeURL(endpoint) {
		return true
	}
	// A tunnel or an IP address matches if the caller trusts no CA but the cluster's.
	trusted, own := parseCertificates(s.CA), parseCertificates([]byte(ca))
	isOtherCA := func(der []byte) bool {
		return !slices.ContainsFunc(own, func(other []byte) bool { return bytes.Equal(der, other) })
	}
	return strings.HasPrefix(address, "https://") && len(trusted) > 0 && !slices.ContainsFunc(trusted, isOtherCA)
}

func normalizeURL(server string) string {
	server = strings.TrimSpace(server)
	if !strings.Contains(server, "://") {
		server = "https://" + server
	}
	u, err := url.Parse(server)
	if err != nil || u.Hostname() == "" {
		return ""
	}
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	return u.Scheme + "://" + net.JoinHostPort(host, cmp.Or(u.Port(), "443")) + strings.TrimRight(u.EscapedPath(), "/")
}

func parseCertificates(bundle []byte) [][]byte {
	var all [][]byte
	for block, rest := pem.Decode(bundle); block != nil; block, rest = pem.Decode(rest) {
		all = append(all, block.Bytes)
	}
	return all
}

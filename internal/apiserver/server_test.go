package apiserver

import (
	"encoding/pem"
	"testing"
)

func TestServerMatches(t *testing.T) {
	certificate := func(der string) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: []byte(der)}))
	}
	own, other := certificate("own"), certificate("other")
	for _, c := range []struct {
		url, ca  string
		expected bool
	}{
		{"https://a.example", "", true},
		{" HTTPS://A.Example.:443/ ", "", true},
		{"a.example", "", true},
		{"http://a.example", "", false},
		{"http://a.example:443", "", false},
		{"https://a.example:8443", "", false},
		{"https://a.example/proxy", "", false},
		{"https://a.example@b.example", "", false},
		{"https://a.example.b.example", "", false},
		{"https://tunnel", "# comment\r\n" + own, true},
		{"https://tunnel", other, false},
		{"https://tunnel", own + other, false},
		{"https://tunnel", "not PEM", false},
		{"", own, false},
	} {
		if got := (Server{URL: c.url, CA: []byte(c.ca)}).Matches("https://a.example", own); got != c.expected {
			t.Errorf("%q with CA %q: got %t", c.url, c.ca, got)
		}
	}
}

package execcredential

import (
	"strings"
	"testing"
	"time"
)

var parseTests = []struct {
	info string
	// apiVersion is empty if info is rejected.
	apiVersion, server string
}{
	{" ", V1, ""},
	{`{"kind":"ExecCredential"}`, V1, ""},
	{`{"apiVersion":"` + V1beta1 + `"}`, V1beta1, ""},
	{`{"spec":{"cluster":{"server":"https://a","certificate-authority-data":"eA==","config":null}}}`, V1, "https://a"},
	{info: `{"apiVersion":"other"}`},
	{info: strings.Repeat("[", 20000)},
}

func TestParseRequest(t *testing.T) {
	for _, test := range parseTests {
		request, err := ParseRequest(test.info)
		if request.APIVersion != test.apiVersion || request.Cluster.Server != test.server ||
			(err != nil) != (test.apiVersion == "") {
			t.Errorf("%.80s: got %+v, %v", test.info, request, err)
		}
	}
}

func TestWriteResponse(t *testing.T) {
	const expected = `{"kind":"ExecCredential","apiVersion":"` + V1beta1 + `","spec":{"interactive":false},` +
		`"status":{"expirationTimestamp":"1970-01-01T00:00:01Z","token":"token"}}` + "\n"
	var response strings.Builder
	err := Request{APIVersion: V1beta1}.WriteResponse(&response, "token", time.Unix(1, 0))
	if err != nil || response.String() != expected {
		t.Errorf("got %s, %v", response.String(), err)
	}
}

// TestParseRequest shows which seeds parse.
func FuzzExecInfo(f *testing.F) {
	for _, test := range parseTests {
		f.Add(test.info)
	}
	f.Fuzz(func(t *testing.T, info string) {
		request, err := ParseRequest(info)
		if err != nil {
			return
		}
		var response strings.Builder
		if err := request.WriteResponse(&response, "token", time.Unix(1, 0)); err != nil {
			t.Fatal(err)
		}
		if parsed, err := ParseRequest(response.String()); err != nil || parsed.APIVersion != request.APIVersion {
			t.Fatalf("responded %s: %v", response.String(), err)
		}
	})
}

package stub

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func TestHandler(t *testing.T) {
	const forwarded = http.StatusTeapot
	oldCluster := roundTripFunc(func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: forwarded, Body: http.NoBody}, nil
	})
	for _, test := range []struct {
		request                  string
		firstCreate, replacement int
	}{
		{"GET /version", 200, forwarded},
		{"GET /apis/apps/v1", 200, forwarded},
		{"GET /openapi/v3/apis/apps/v1", 200, forwarded},
		{"GET /apis/apiextensions.k8s.io/v1/customresourcedefinitions", 200, forwarded},
		{"GET /apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets", 403, 404},
		{"GET /api/v1/namespaces/default", 403, 404},
		{"GET /api/v1/namespaces/default/secrets/password", 403, 404},
		{"GET /api/v1/namespaces/default/secrets", 403, 200},
		{"GET /api/v1/namespaces/default/secrets?labelSelector=name%3Dapp,owner%3Dhelm", 200, 200},
		{"GET /openapi/../api/v1/secrets", 403, 404},
		{"GET /logs", 403, 404},
		{"DELETE /api/v1/namespaces/default", 405, 405},
		{"POST /apis/apiextensions.k8s.io/v1/customresourcedefinitions", 405, 405},
	} {
		method, uri, _ := strings.Cut(test.request, " ")
		getStatus := func(handler Handler) int {
			recorder := httptest.NewRecorder()
			handler.ServeHTTP(recorder, httptest.NewRequest(method, uri, nil))
			return recorder.Code
		}
		firstCreate := getStatus(Handler{})
		replacement := getStatus(Handler{ReportsMissing: true, SchemaSource: oldCluster})
		if firstCreate != test.firstCreate || replacement != test.replacement {
			t.Errorf("%s: got %d and %d, expected %d and %d",
				test.request, firstCreate, replacement, test.firstCreate, test.replacement)
		}
	}
}

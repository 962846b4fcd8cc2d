// Package execcredential implements client-go's ExecCredential protocol.
package execcredential

import (
	"cmp"
	"encoding/json/v2"
	"io"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	v1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"

	"doks-auth/internal/clierror"
)

// The protocol's variable and versions. The two versions have the same JSON.
const (
	InfoVariable = "KUBERNETES_EXEC_INFO"
	V1           = "client.authentication.k8s.io/v1"
	V1beta1      = "client.authentication.k8s.io/v1beta1"

	maxInfoBytes = 1 << 20
)

// Request is the client's ExecCredential request.
type Request struct {
	APIVersion string
	// Cluster is empty unless the client's kubeconfig sets provideClusterInfo.
	Cluster v1.Cluster
}

// ParseRequest reads the value of InfoVariable, which the JavaScript, Ruby and Java clients leave unset. The last two
// still require their entry's version, and every entry that we write or show has V1.
func ParseRequest(info string) (Request, error) {
	if strings.TrimSpace(info) == "" {
		return Request{APIVersion: V1}, nil
	}
	var request v1.ExecCredential
	if len(info) > maxInfoBytes || json.Unmarshal([]byte(info), &request) != nil {
		return Request{}, clierror.New(clierror.InvalidInput, "%s is not an ExecCredential in JSON of at most 1 MiB",
			InfoVariable).
			WithHint("the Kubernetes client sets it; unset it when you run doks-auth by hand")
	}
	request.APIVersion = cmp.Or(request.APIVersion, V1)
	if request.APIVersion != V1 && request.APIVersion != V1beta1 {
		return Request{}, clierror.New(clierror.InvalidInput, "the client asks for the unsupported apiVersion %.80q",
			request.APIVersion).
			WithHint("set the exec block's apiVersion to %s", V1)
	}
	call := Request{APIVersion: request.APIVersion}
	if request.Spec.Cluster != nil {
		call.Cluster = *request.Spec.Cluster
	}
	return call, nil
}

// WriteResponse writes the token in the version that the client requested.
func (c Request) WriteResponse(w io.Writer, token string, expiry time.Time) error {
	answer, err := json.Marshal(v1.ExecCredential{
		Kind: "ExecCredential", APIVersion: c.APIVersion,
		Status: &v1.ExecCredentialStatus{Token: token, ExpirationTimestamp: &metav1.Time{Time: expiry}},
	})
	if err != nil {
		return err
	}
	// In one write, so that a killed run leaves no partial response.
	_, err = w.Write(append(answer, '\n'))
	return err
}

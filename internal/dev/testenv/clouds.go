package testenv

import (
	"os"
	"path/filepath"
	"uuid"

	"doks-auth/internal/dev/fakeapi"
)

// StartWithCredentials starts an API server for another cloud's cluster. Its administrators have the token, or the
// self-signed client certificate if there is one.
func (k *Kubernetes) StartWithCredentials(token string, certificate []byte) (fakeapi.ControlPlane, error) {
	id := uuid.New().String()
	var flags []string
	for flag, content := range map[string]string{
		"token-auth-file": token + ",admin,admin,system:masters\n", "client-ca-file": string(certificate),
	} {
		if content == "" {
			continue
		}
		path := filepath.Join(k.dir, id+"."+flag)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			return fakeapi.ControlPlane{}, err
		}
		flags = append(flags, "--"+flag+"="+path)
	}
	return k.startAPIServer(id, "", flags...)
}

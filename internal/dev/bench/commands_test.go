//go:build e2e && linux

package bench_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
)

// BenchmarkCommands has as many kubeconfig entries as clusters.
func BenchmarkCommands(b *testing.B) {
	var subjects []subject
	for _, n := range []int{10, 100, 1000} {
		u := withDoctlConfig(testenv.NewUser(b), 1)
		unconverted := formatDoctlKubeconfig(addClusters(u, n))
		u.WriteFile(".kube/config", unconverted)
		u.RequireSuccess("doks-auth", "kubeconfig", "convert")
		managed := u.ReadFile(".kube/config")
		for _, c := range []struct{ name, args, kubeconfig string }{
			{"endpoint", "endpoint cluster-1", managed},
			{"list", "list", managed},
			{"doctor", "doctor do-nyc1-cluster-1", managed},
			{"print", "kubeconfig print cluster-1", managed},
			{"save", "kubeconfig save cluster-1 --alias=new", managed},
			{"save --all", "kubeconfig save --all --ttl=2h", managed},
			{"sync", "kubeconfig sync", managed},
			{"repair", "kubeconfig repair do-nyc1-cluster-1 --to=cluster-2", managed},
			{"remove", "kubeconfig remove do-nyc1-cluster-1", managed},
			{"convert", "kubeconfig convert", unconverted},
			{"complete a cluster", "__complete token cl", managed},
			{"complete a context", "__complete kubeconfig remove do", managed},
		} {
			subjects = append(subjects, subject{
				name: fmt.Sprintf("%s, %d", c.name, n), user: u,
				command: append([]string{testenv.Binary}, strings.Fields(c.args)...),
				before: func() {
					removeAll(u, ".kube")
					u.WriteFile(".kube/config", c.kubeconfig)
				},
			})
		}
	}
	compareSubjects(b, 9, subjects...)
}

func formatDoctlKubeconfig(clusters []fakeapi.Cluster) string {
	var servers, contexts, users strings.Builder
	for _, c := range clusters {
		name := "do-nyc1-" + c.Name
		fmt.Fprintf(&servers, "- name: %s\n  cluster:\n    server: %s\n    certificate-authority-data: %s\n",
			name, c.Endpoint, base64.StdEncoding.EncodeToString(c.CA))
		fmt.Fprintf(&contexts, "- name: %[1]s\n  context:\n    cluster: %[1]s\n    user: %[1]s-admin\n", name)
		fmt.Fprintf(&users, "- name: %s-admin\n  user:\n    exec:\n      command: doctl\n      args: [%s]\n",
			name, strings.Join(formatDoctlCommand(c)[1:], ", "))
	}
	return "clusters:\n" + servers.String() + "contexts:\n" + contexts.String() + "users:\n" + users.String()
}

package integration_test

import (
	"strings"
	"testing"

	"doks-auth/internal/dev/testenv"
)

// formatPipedCommand returns a shell command that gives doks-auth the API token on stdin, and in no other way.
func formatPipedCommand(command string) string {
	return `echo "$DIGITALOCEAN_TOKEN" | DIGITALOCEAN_TOKEN= doks-auth ` + command + " --token-file /dev/stdin"
}

func TestPipe_IsReadOnce(t *testing.T) {
	u := testenv.NewUser(t)
	prod := u.AddCluster("prod")
	u.RequireSuccess("doks-auth", "kubeconfig", "save", "prod")
	assertValidToken(u, prod, u.Run("sh", "-c", formatPipedCommand("token prod")))
	report := u.Run("sh", "-c", formatPipedCommand("doctor prod")).Stdout
	if !strings.Contains(report, "ok    API server") {
		t.Errorf("doctor did not reach the API server:\n%s", report)
	}
}

func TestPipe_IsNeverSaved(t *testing.T) {
	u := testenv.NewUser(t)
	doctlKubeconfig := "users:\n- name: prod\n  user:\n    exec:\n      command: doctl\n" +
		"      args: [kubernetes, cluster, kubeconfig, exec-credential, " + u.AddCluster("prod").ID + "]\n"
	u.WriteFile(".kube/config", doctlKubeconfig)
	for _, command := range []string{"kubeconfig save prod", "kubeconfig print prod", "kubeconfig convert"} {
		u.RequireFailure("cannot save \"/dev/stdin\"", "sh", "-c", formatPipedCommand(command))
		u.RequireFailure("cannot save \"/dev/stdin\"", "sh", "-c",
			"cd /dev; "+strings.Replace(formatPipedCommand(command), "/dev/stdin", "stdin", 1))
	}
	const pipedConfig = `echo "access-token: $DIGITALOCEAN_TOKEN" | ` +
		`DIGITALOCEAN_TOKEN= DIGITALOCEAN_CONFIG=/dev/stdin doks-auth `
	for _, command := range []string{"kubeconfig save prod", "kubeconfig print prod", "kubeconfig convert"} {
		u.RequireFailure("cannot save \"/dev/stdin\"", "sh", "-c", pipedConfig+command)
	}
	if got := u.ReadFile(".kube/config"); got != doctlKubeconfig {
		t.Errorf("the kubeconfig became:\n%s", got)
	}
}

func TestPipe_Timeout(t *testing.T) {
	u := testenv.NewUser(t)
	u.AddCluster("prod")
	u.RequireSuccess("mkfifo", "silent")
	for _, command := range []string{
		"doks-auth token prod --token-file silent",
		"DIGITALOCEAN_CONFIG=silent doks-auth list --context work",
		"doks-auth kubeconfig sync --kubeconfig silent",
		// Half a token must not be sent.
		"exec 3<>silent; printf dop_v1_ >&3; doks-auth token prod --token-file silent",
	} {
		u.RequireFailure("silent: nothing finished writing to it within --timeout", "timeout", "20", "sh", "-c",
			command+" --timeout 200ms")
	}
	if calls := u.API.TakeCounts().Requests; calls != 0 {
		t.Errorf("%d API calls were made", calls)
	}
}

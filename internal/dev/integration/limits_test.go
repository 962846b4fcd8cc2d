package integration_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"doks-auth/internal/dev/testenv"
)

// withMemoryLimit is the start of a shell command that runs doks-auth with 256 MiB of memory.
const withMemoryLimit = "ulimit -d 262144; exec doks-auth "

func TestLimits_Files(t *testing.T) {
	u := testenv.NewUser(t)
	prod := u.AddCluster("prod")
	u.RequireNoError(os.Truncate(u.WriteFile("huge", ""), 3<<30))
	u.WriteFile("deep", strings.Repeat("[", 1<<20))
	u.WriteFile("deep-plan", `{"variables":`+u.ReadFile("deep"))
	u.WriteFile("nested", "a: "+strings.Repeat("[", 5000)+strings.Repeat("]", 5000))
	u.WriteFile("aliases", "a: &a "+strings.Repeat("a", 100<<10)+"\nb: ["+strings.Repeat("*a,", 20_000)+"]")
	for _, c := range []struct{ variable, value, args, expected string }{
		{args: "token prod --token-file huge", expected: "limit of 64 KiB"},
		{args: "token prod --token-file /dev/zero", expected: "limit of 64 KiB"},
		{"DIGITALOCEAN_CONFIG", "huge", "token prod --context a", "limit of 4 MiB"},
		{"DIGITALOCEAN_CONFIG", "/dev/zero", "token prod --context a", "limit of 4 MiB"},
		{"DIGITALOCEAN_CONFIG", "deep", "token prod --context a", "not valid YAML"},
		{"KUBERNETES_EXEC_INFO", strings.Repeat("[", 100_000), "token prod", "is not an ExecCredential"},
		{args: "kubeconfig sync --kubeconfig huge", expected: "limit of 8 MiB"},
		{args: "kubeconfig sync --kubeconfig /dev/zero", expected: "limit of 8 MiB"},
		{args: "kubeconfig sync --kubeconfig deep", expected: "not valid YAML"},
		{args: "kubeconfig save prod --kubeconfig nested", expected: "limit of 64 levels"},
		{args: "kubeconfig save prod --kubeconfig aliases", expected: "aliases expand past the limit"},
		{args: "check-plan huge", expected: "limit of 1024 MiB"},
		{args: "check-plan < deep", expected: "not the JSON of a plan"},
		{args: "check-plan < deep-plan", expected: "nested more than 10,000 deep"},
	} {
		u.WithEnv(c.variable, c.value).RequireFailure(c.expected, "sh", "-c", withMemoryLimit+c.args)
	}

	u.RequireSuccess("doks-auth", "token", "prod")
	entries, err := filepath.Glob(filepath.Join(u.Dir, ".cache", "doks-auth", "*.json"))
	if err != nil || len(entries) == 0 {
		t.Fatalf("no cache entries: %v", err)
	}
	for _, entry := range entries {
		u.RequireNoError(os.Truncate(entry, 3<<30))
	}
	assertValidToken(u, prod, u.Run("sh", "-c", withMemoryLimit+"token prod"))
}

func TestLimits_EndlessPlan(t *testing.T) {
	value := `"` + strings.Repeat("a", 4000) + `",`
	testenv.NewUser(t).WithEnv("VALUE", value).RequireFailure("limit of 1024 MiB", "sh", "-c",
		`{ echo '{"planned_values":{"root_module":{"resources":['; yes "$VALUE"; } | (`+withMemoryLimit+`check-plan)`)
}

func TestLimits_APIResponses(t *testing.T) {
	for _, c := range []struct {
		status                      int
		start, piece, end, expected string
		pieces                      int
	}{
		{http.StatusOK, `{"kubernetes_clusters":[`, `{"id":"a"},`, "", "limit of 16 MiB", 100 << 20},
		{http.StatusOK, `{"kubernetes_clusters":[`, `{"id":"a"},`, "{}]}", "a cluster list", 1 << 20},
		{http.StatusOK, `{"kubernetes_clusters":[{"id":"a"}],"meta":{"total":1000000000}}`, "", "",
			"limit of 100 pages", 0},
		{http.StatusBadRequest, "", "endless ", "", "responded with 400", 100 << 20},
	} {
		api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			_, err := io.WriteString(w, c.start)
			for sent := 0; sent < c.pieces && err == nil; sent += 1024 {
				_, err = io.WriteString(w, strings.Repeat(c.piece, 1024))
			}
			_, _ = io.WriteString(w, c.end)
		}))
		t.Cleanup(api.Close)
		testenv.NewUser(t).WithEnv("DIGITALOCEAN_API_URL", api.URL).
			RequireFailure(c.expected, "sh", "-c", withMemoryLimit+"token prod")
	}
}

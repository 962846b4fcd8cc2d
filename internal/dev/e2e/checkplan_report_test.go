//go:build e2e

package e2e_test

import (
	"encoding/base64"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
)

var update = flag.Bool("update", false, "rewrite testdata/plans from real plans")

// runCheckPlan saves a plan as "saved", even one that fails, and returns its JSON and check-plan's output.
func (s stack) runCheckPlan(args ...string) (planJSON, report string) {
	s.T.Helper()
	s.removeFile("saved")
	if result := s.Run(s.tool, append([]string{"plan", "-out=saved"}, args...)...); result.ExitCode != 0 {
		s.T.Log(result.Stderr)
	}
	planJSON = s.run("show", "-json", "saved")
	result := s.Run("doks-auth", "check-plan", s.WriteFile("plan.json", planJSON))
	return planJSON, result.Stdout + result.Stderr
}

// checkPlan compares the report on a plan with testdata/plans/NAME.txt, and returns it.
func (s stack) checkPlan(name string, args ...string) string {
	s.T.Helper()
	planJSON, report := s.runCheckPlan(args...)
	pathPrefix := getProjectPath(s.User, "testdata/plans/"+name)
	if *update {
		s.RequireNoError(os.WriteFile(pathPrefix+"."+s.tool+".json", []byte(redactPlan(planJSON)), 0o644))
		s.RequireNoError(os.WriteFile(pathPrefix+".txt", []byte(report), 0o644))
	}
	expected, err := os.ReadFile(pathPrefix + ".txt")
	s.RequireNoError(err)
	if report != string(expected) {
		s.T.Errorf("the report differs from %s.txt:\n%s", name, report)
	}
	return report
}

func (s stack) requireNoFinding(args ...string) {
	s.T.Helper()
	if _, report := s.runCheckPlan(args...); !strings.HasPrefix(report, "ok: ") {
		s.T.Fatalf("expected no finding:\n%s", report)
	}
}

// redactPlan replaces tokens, private keys and local paths. Certificates stay, as a CA identifies its cluster.
func redactPlan(plan string) string {
	certificatePrefix := base64.StdEncoding.EncodeToString([]byte("-----BEGIN CERT"))
	plan = regexp.MustCompile(`doo_v1_\w+|cloud-token-\w+`).ReplaceAllString(plan, "hunter2")
	pemPattern := regexp.MustCompile(`LS0tLS1CRUdJT[\w+/=]+|-----BEGIN[^"]+`)
	plan = pemPattern.ReplaceAllStringFunc(plan, func(pem string) string {
		if strings.HasPrefix(pem, certificatePrefix) {
			return pem
		}
		return "PEM"
	})
	plan = regexp.MustCompile(`(http://127\.0\.0\.1:\d+)/[^"\\]+`).ReplaceAllString(plan, "$1/PATH")
	return regexp.MustCompile(regexp.QuoteMeta(os.TempDir())+`/[^"\\]+`).ReplaceAllString(plan, "PATH")
}

// listAdviceHCL returns the lines of HCL in a report's advice.
func listAdviceHCL(report string) []string {
	return regexp.MustCompile(`(?m)^    .*$`).FindAllString(report, -1)
}

// addToCluster inserts lines into the cluster's block in main.tf, in place of any that set the same argument.
func (s stack) addToCluster(lines ...string) {
	config := s.ReadFile("main.tf")
	for _, line := range lines {
		config = regexp.MustCompile(`(?m)^  `+strings.Fields(line)[0]+` += .*\n`).ReplaceAllString(config, "")
	}
	const header = `_cluster" "this" {` + "\n"
	s.WriteFile("main.tf", strings.Replace(config, header, header+strings.Join(lines, "\n")+"\n", 1))
}

const unknownHostMessage = "the provider's host is unknown"

// withFallbackHost gives a provider whose host is unknown a test server to connect to.
// Otherwise it would connect to port 80 of localhost, which the test does not own.
func (s stack) withFallbackHost() stack {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","code":400,"message":%q}`,
			unknownHostMessage)
	}))
	s.T.Cleanup(server.Close)
	kubeconfig := fmt.Sprintf(`{"current-context":"c","contexts":[{"name":"c","context":{"cluster":"c"}}],
"clusters":[{"name":"c","cluster":{"server":%q}}]}`, server.URL)
	return s.withEnv("KUBE_CONFIG_PATH", s.WriteFile("fallback.kubeconfig", kubeconfig))
}

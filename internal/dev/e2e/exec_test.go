//go:build e2e

package e2e_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
)

var execModes = []string{"--proxy=false", "--proxy=true"}

// startExecScript runs a shell script under exec, in a session of its own.
func startExecScript(u testenv.User, script string, args ...string) testenv.Process {
	u.T.Helper()
	// env resets signals that the test run may have inherited as ignored.
	prefix := []string{"--default-signal", testenv.Binary, "exec"}
	cmd := u.Command("env", slices.Concat(prefix, args, []string{"--", "sh", "-ec", script})...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return u.StartProcess(cmd)
}

func listConfigMaps(u testenv.User, selector string) []string {
	u.T.Helper()
	names := u.RequireSuccess("doks-auth", "exec", selector, "--", "kubectl", "get", "configmaps", "-oname")
	return strings.Fields(names)
}

func TestExec_SwapAndReplacement(t *testing.T) {
	u := newUser(t).WithTempDirectory()
	u = u.WithEnv("CHART", getProjectPath(u, "docs/examples/chart"))
	blue, green := u.AddCluster("blue"), u.AddCluster("green")
	setTags := func(cluster fakeapi.Cluster, tags ...string) {
		u.API.UpdateCluster(cluster.ID, func(c *fakeapi.Cluster) { c.Tags = tags })
	}
	setTags(blue, "live")

	var scripts []testenv.Process
	for i, mode := range execModes {
		script := startExecScript(u, fmt.Sprintf(`kubectl create configmap before-%d
			read _
			kubectl create configmap after-%[1]d
			helm install release-%[1]d "$CHART"`, i), "tag:live", mode)
		script.ReadLine()
		scripts = append(scripts, script)
	}
	setTags(green, "live")
	if result := u.Run("doks-auth", "exec", "tag:live", "--", "true"); result.ExitCode != 6 {
		t.Errorf("while both clusters have the tag: %+v", result)
	}
	setTags(blue)
	// This also puts the swap in the cache that the scripts share.
	listConfigMaps(u, "tag:live")
	u.API.TakeCounts()
	for _, script := range scripts {
		fmt.Fprintln(script.Stdin)
		script.RequireSuccess()
	}
	if count := u.API.TakeCounts().Requests; count != 0 {
		t.Errorf("the scripts' writes made %d API requests", count)
	}
	inBlue, inLive := listConfigMaps(u, "blue"), listConfigMaps(u, "tag:live")
	if len(inBlue) != 6 || len(inLive) != 0 {
		t.Errorf("blue has %q, expected 6; the live cluster has %q, expected none", inBlue, inLive)
	}

	// The cache holds the old cluster's token, and the first command writes.
	setTags(u.ReplaceCluster(blue), "preview-42")
	u.RequireNoError(os.Symlink(u.Env["CHART"], filepath.Join(u.Dir, "chart")))
	_, step, _ := strings.Cut(readRecipe(u, "runs-on"), "- run: ")
	u.WithEnv("PREVIEW", "blue").RequireSuccess("sh", "-c", step)
	if names := listConfigMaps(u, "tag:preview-42"); !slices.Equal(names, []string{"configmap/web-from-helm"}) {
		t.Errorf("the replacement has %q", names)
	}
	u.RequireEmptyTempDirectory()
}

func TestExec_ParallelJobsAndStreams(t *testing.T) {
	u := newUser(t).WithTempDirectory()
	u.AddCluster("prod")
	checkParallelJobs(u)
	checkInterruptedWatch(u)
	checkProxiedKubeletStreams(u)
}

func checkParallelJobs(u testenv.User) {
	const jobCount = 12
	var jobs []testenv.Process
	for i := range jobCount {
		// No job goes on until all are running.
		script := fmt.Sprintf("echo; read _; kubectl create configmap job-%d", i)
		jobs = append(jobs, startExecScript(u, script, "prod", execModes[i%len(execModes)]))
	}
	for _, job := range jobs {
		job.ReadLine()
	}
	for _, job := range jobs {
		fmt.Fprintln(job.Stdin)
	}
	for _, job := range jobs {
		job.RequireSuccess()
	}
	names, tokenCount := listConfigMaps(u, "prod"), u.API.TakeCounts().IssuedTokens
	if len(names) != jobCount || tokenCount != 1 {
		u.T.Errorf("the jobs created %q with %d tokens, expected %d with 1", names, tokenCount, jobCount)
	}
	u.RequireEmptyTempDirectory()
}

func checkInterruptedWatch(u testenv.User) {
	for i, mode := range execModes {
		watch := startExecScript(u, "exec kubectl get configmaps --watch -oname", "prod", mode, "--no-cache")
		watch.ReadLine()
		name := fmt.Sprint("watched-", i)
		u.RequireSuccess("doks-auth", "exec", "prod", "--", "kubectl", "create", "configmap", name)
		for line := ""; line != "configmap/"+name; {
			line = watch.ReadLine()
		}
		u.RequireNoError(watch.Cmd.Process.Signal(os.Interrupt))
		if watch.Cmd.Wait() == nil {
			u.T.Errorf("%s: an interrupted watch exited with 0", mode)
		}
		u.RequireEmptyTempDirectory()
	}
	if servers, _ := filepath.Glob(filepath.Join(u.Dir, ".kube/cache/discovery/*")); len(servers) != 1 {
		u.T.Errorf("the discovery cache has %q, expected only the cluster's server", servers)
	}
}

func checkProxiedKubeletStreams(u testenv.User) {
	const execError = "this kubelet runs no container"
	kubelet, _, err := fakeapi.StartTLS(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/containerLogs/") {
			http.Error(w, execError, http.StatusInternalServerError)
			return
		}
		fmt.Fprintln(w, "log line")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	u.RequireNoError(err)
	defer kubelet.Close()
	defer kubelet.CloseClientConnections()
	u.WriteFile("pod.yaml", fmt.Sprintf(`apiVersion: v1
kind: List
items: [
  {apiVersion: v1, kind: Node, metadata: {name: node}, status: {
    addresses: [{type: InternalIP, address: 127.0.0.1}], daemonEndpoints: {kubeletEndpoint: {Port: %d}}}},
  {apiVersion: v1, kind: ServiceAccount, metadata: {name: default}},
  {apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {nodeName: node, containers: [{name: web, image: web}]}}]`,
		kubelet.Listener.Addr().(*net.TCPAddr).Port))
	script := "kubectl create --validate=false -f pod.yaml >/dev/null; exec kubectl logs -f web"
	logs := startExecScript(u, script, "prod", "--proxy")
	if line := logs.ReadLine(); line != "log line" {
		u.T.Errorf("logs -f printed %q", line)
	}
	u.RequireNoError(logs.Cmd.Process.Signal(syscall.SIGTERM))
	_ = logs.Cmd.Wait()

	// The API server upgrades first, and then sends the kubelet's error over the upgraded connection.
	result := u.RequireFailure(execError, "doks-auth", "exec", "prod", "--proxy", "--",
		"kubectl", "-v=6", "exec", "web", "--", "true")
	if !strings.Contains(result.Stderr, "101 Switching Protocols") {
		u.T.Errorf("the connection was not upgraded:\n%s", result.Stderr)
	}
}

//go:build e2e

package e2e_test

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
	"doks-auth/internal/terraform/environment"
)

const maxWineBootAttempts = 3

// windowsUser runs Windows programs under Wine. Its cluster is prod.
type windowsUser struct {
	user testenv.User
	prod fakeapi.Cluster
}

// toWindowsPath uses drive Z, which Wine maps to the root directory.
func toWindowsPath(path string) string { return "Z:" + strings.ReplaceAll(path, "/", `\`) }

// startWine creates a Wine prefix with the Windows builds on its PATH, and returns the environment that selects it.
func startWine(t *testing.T) map[string]string {
	u := testenv.User{T: t, Dir: t.TempDir()}
	binDirectory := filepath.Join(u.Dir, "bin")
	u.Env = map[string]string{
		"PATH": os.Getenv("PATH"), "WINEPREFIX": filepath.Join(u.Dir, "prefix"), "WINEDEBUG": "-all",
		"WINEPATH": toWindowsPath(binDirectory),
		// These would download .NET and a browser engine, and write menu entries.
		"WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=d",
	}
	for name, pkg := range map[string]string{
		"doks-auth.exe":                   "doks-auth",
		"terraform-provider-doksauth.exe": "doks-auth/internal/cmd/terraform-provider-doksauth",
		"kubectl.exe":                     "doks-auth/internal/dev/fakeclient",
	} {
		crossCompile(t, "windows", "amd64", pkg, filepath.Join(binDirectory, name))
	}
	t.Cleanup(func() { stopWine(u) })
	// wineboot can fail on a loaded machine, and then leaves a prefix that it cannot complete.
	for attempt := 1; createWinePrefix(u) != nil; attempt++ {
		t.Logf("wineboot failed:\n%s", u.ReadFile("wineboot.log"))
		if attempt == maxWineBootAttempts {
			t.FailNow()
		}
		stopWine(u)
		u.RequireNoError(os.RemoveAll(u.Env["WINEPREFIX"]))
	}
	// Go needs ProcessPrng, which Wine 8 lacks.
	u.WriteFile("shim.def", "LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
	u.RequireSuccess("x86_64-w64-mingw32-ld", "--shared", "--entry=0", "shim.def",
		"-o", "prefix/drive_c/windows/system32/bcryptprimitives.dll")
	return u.Env
}

func createWinePrefix(u testenv.User) error {
	u.RequireNoError(os.Mkdir(u.Env["WINEPREFIX"], 0o700))
	// The server and Wine's services outlive this command, so they must not inherit a pipe.
	const script = "exec >wineboot.log 2>&1; wineserver --persistent=600 && WINEDEBUG=fixme-all wine wineboot --init"
	return u.Command("sh", "-c", script).Run()
}

func stopWine(u testenv.User) {
	u.Run("wineserver", "--kill")
	u.Run("wineserver", "--wait")
}

func newWindowsUser(t *testing.T, wineEnv map[string]string) windowsUser {
	u := testenv.NewUser(t)
	maps.Copy(u.Env, wineEnv)
	u.Env["XDG_CACHE_HOME"] = toWindowsPath(filepath.Join(u.Dir, "cache"))
	u.Env["KUBECONFIG"] = toWindowsPath(filepath.Join(u.Dir, "config"))
	return windowsUser{u, u.AddCluster("prod")}
}

// requireSuccess runs a Windows program from PATH, and returns its stdout.
func (w windowsUser) requireSuccess(args ...string) string {
	w.user.T.Helper()
	return w.user.RequireSuccess("wine", args...)
}

func (w windowsUser) loadKubeconfig(name string) *api.Config {
	w.user.T.Helper()
	config, err := clientcmd.Load([]byte(w.user.ReadFile(name)))
	w.user.RequireNoError(err)
	return config
}

// The subtests share one prefix, as creating it is slow.
func TestWindows(t *testing.T) {
	t.Parallel()
	wineEnv := startWine(t)
	for name, test := range map[string]func(*testing.T, windowsUser){
		"token":             testWindowsToken,
		"save":              testWindowsSave,
		"parallel saves":    testWindowsParallelSaves,
		"home directory":    testWindowsHomeDirectory,
		"token command":     testWindowsTokenCommand,
		"revalidation":      testWindowsRevalidation,
		"exec":              testWindowsExec,
		"provider launcher": testWindowsProviderLauncher,
	} {
		t.Run(name, func(t *testing.T) { test(t, newWindowsUser(t, wineEnv)) })
	}
}

func testWindowsToken(t *testing.T, w windowsUser) {
	issued := requireAcceptedToken(w.user, w.prod, w.requireSuccess("doks-auth", "token", "prod"))
	cached := requireAcceptedToken(w.user, w.prod, w.requireSuccess("doks-auth", "token", "prod"))
	if cached != issued {
		t.Error("the second run did not use the cache")
	}
}

func testWindowsSave(t *testing.T, w windowsUser) {
	w.user.WriteFile("config", "\uFEFF# saved by Notepad\r\nusers:\r\n- name: other\r\n")
	w.requireSuccess("doks-auth", "kubeconfig", "save", "prod", "--alias=a")
	config := w.loadKubeconfig("config")
	if config.Clusters["a"].Server != w.prod.Endpoint || config.AuthInfos["other"] == nil {
		t.Fatalf("the file is:\n%s", w.user.ReadFile("config"))
	}
	w.requireWorkingPlugin(config)
}

// requireWorkingPlugin runs the plugin of the current context as a client would. prod must accept its token.
func (w windowsUser) requireWorkingPlugin(config *api.Config) {
	w.user.T.Helper()
	context := config.Contexts[config.CurrentContext]
	cluster, plugin := config.Clusters[context.Cluster], config.AuthInfos[context.AuthInfo].Exec
	execInfo := testenv.FormatExecInfo(cluster.Server, cluster.CertificateAuthorityData)
	client := w.user.WithEnv("KUBERNETES_EXEC_INFO", execInfo)
	stdout := client.RequireSuccess("wine", append([]string{plugin.Command}, plugin.Args...)...)
	requireAcceptedToken(w.user, w.prod, stdout)
}

// Wine 8 cannot run os.RemoveAll, so this does not check that the temporary directory itself is removed.
func testWindowsExec(t *testing.T, w windowsUser) {
	w.user.WriteFile("job.cmd", "@copy \"%KUBECONFIG%\" copied >nul\r\n@echo %KUBECONFIG%\r\n@exit 7\r\n")
	result := w.user.Run("wine", "doks-auth", "exec", "prod", "--", "cmd", "/c", "job.cmd")
	if result.ExitCode != 7 {
		t.Fatalf("got %+v, expected exit code 7", result)
	}
	w.requireWorkingPlugin(w.loadKubeconfig("copied"))
	path := strings.TrimSpace(w.requireSuccess("winepath", "--unix", strings.TrimSpace(result.Stdout)))
	if _, err := os.Stat(path); filepath.Base(path) != "kubeconfig" || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the temporary kubeconfig %q was not removed: %v", path, err)
	}
}

func testWindowsParallelSaves(t *testing.T, w windowsUser) {
	const saveCount = 12
	var saves sync.WaitGroup
	for i := range saveCount {
		saves.Go(func() {
			save := w.user.Command("wine", "doks-auth", "kubeconfig", "save", "prod", fmt.Sprint("--alias=a", i))
			if output, err := save.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, output)
			}
		})
	}
	saves.Wait()
	leftovers, _ := filepath.Glob(filepath.Join(w.user.Dir, "config.*"))
	if count := len(w.loadKubeconfig("config").Contexts); count != saveCount || len(leftovers) > 0 {
		t.Errorf("%d contexts, expected %d; leftover files: %q", count, saveCount, leftovers)
	}
}

// kubectl prefers %HOME%\.kube\config, as Git Bash users have it, to the one in %USERPROFILE%.
func testWindowsHomeDirectory(t *testing.T, w windowsUser) {
	delete(w.user.Env, "KUBECONFIG")
	w.user.WriteFile("home/.kube/config", "")
	// Wine does not pass HOME on.
	w.user.WriteFile("save.cmd", "set HOME="+toWindowsPath(w.user.Dir+"/home")+"\r\n"+
		"set USERPROFILE="+toWindowsPath(w.user.Dir+"/profile")+"\r\ndoks-auth kubeconfig save prod\r\n")
	w.user.WriteFile("profile/.kube/config", "")
	w.requireSuccess("cmd", "/c", "save.cmd")
	if len(w.loadKubeconfig("home/.kube/config").Contexts) != 1 || w.user.ReadFile("profile/.kube/config") != "" {
		t.Error(`the entry is not in %HOME%\.kube\config alone`)
	}
}

// kubectl runs the plugin in any directory, such as a checkout, whose files must not run.
func testWindowsTokenCommand(t *testing.T, w windowsUser) {
	// This variable keeps cmd.exe from searching the current directory. Wine 8's cmd.exe ignores it, so the test can
	// only show that the shell has it.
	script := w.user.WriteFile("tok.cmd",
		"@if defined NoDefaultCurrentDirectoryInExePath echo "+w.user.Env["DIGITALOCEAN_TOKEN"]+"\r\n")
	stdout := w.requireSuccess("doks-auth", "token", "prod", "--token-command", toWindowsPath(script))
	requireAcceptedToken(w.user, w.prod, stdout)

	w.user.RequireFailure("cannot save --token-command",
		"wine", "doks-auth", "kubeconfig", "save", "prod", "--token-command", `.\tok.cmd`)
	if _, err := os.Stat(filepath.Join(w.user.Dir, "config")); err == nil {
		t.Error("the kubeconfig was written")
	}
}

func testWindowsRevalidation(_ *testing.T, w windowsUser) {
	w.user.Env["PLUGIN_COMMAND"] = "doks-auth\ttoken\tprod"
	blue, green := w.prod, w.user.AddCluster("green")
	moveName := func(from, to fakeapi.Cluster) {
		w.user.API.UpdateCluster(from.ID, func(c *fakeapi.Cluster) { c.Name = "old" })
		w.user.API.UpdateCluster(to.ID, func(c *fakeapi.Cluster) { c.Name = "prod" })
	}
	requireAcceptedToken(w.user, blue, w.requireSuccess("kubectl", "get", "pods"))
	// After 5 seconds, only a client that is recognized as read-only is served without revalidation.
	time.Sleep(6 * time.Second)
	moveName(blue, green)
	requireAcceptedToken(w.user, blue, w.requireSuccess("kubectl", "get", "pods"))
	requireAcceptedToken(w.user, green, w.requireSuccess("kubectl", "delete", "pod", "a"))
	// Within 5 seconds, only a client that is recognized as writing waits for revalidation.
	moveName(green, blue)
	requireAcceptedToken(w.user, blue, w.requireSuccess("kubectl", "--namespace", "get", "delete", "pod", "a"))
}

// Terraform runs the first file of the platform's directory, which has no extension. os/exec adds .cmd.
func testWindowsProviderLauncher(t *testing.T, w windowsUser) {
	w.user.WriteFile("main.tf", `resource "digitalocean_kubernetes_cluster" "this" { name = "prod" }`+"\r\n")
	w.requireSuccess("doks-auth", "terraform", "--write")
	launchers, _ := filepath.Glob(filepath.Join(w.user.Dir, environment.LauncherDirectory, "windows_amd64", "*"))
	if len(launchers) == 0 {
		t.Fatal("no launcher was written")
	}
	w.user.Env["PLUGIN_COMMAND"] = toWindowsPath(launchers[0])
	w.user.Env["TF_PLUGIN_MAGIC_COOKIE"] = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2"
	w.user.Env["PLUGIN_PROTOCOL_VERSIONS"] = "6"
	client := w.user.Command("wine", "kubectl")
	stdout, err := client.StdoutPipe()
	w.user.RequireNoError(err)
	w.user.RequireNoError(client.Start())
	handshake, _ := bufio.NewReader(stdout).ReadString('\n')
	// The provider itself ends with the Wine server.
	_ = client.Process.Kill()
	_ = client.Wait()
	if !strings.HasPrefix(handshake, "1|6|tcp|127.0.0.1:") {
		t.Errorf("the plugin handshake is %q", handshake)
	}
}

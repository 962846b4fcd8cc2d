package integration_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
)

func loadKubeconfig(u testenv.User) *api.Config {
	u.T.Helper()
	config, err := clientcmd.LoadFromFile(filepath.Join(u.Dir, ".kube", "config"))
	u.RequireNoError(err)
	return config
}

// formatPluginCommand returns a shell command that runs the plugin of a user, and revalidates its cluster.
func formatPluginCommand(config *api.Config, user string) string {
	return "doks-auth " + shellescape.QuoteCommand(config.AuthInfos[user].Exec.Args) + " --recheck=0s"
}

// writeLargeKubeconfig makes a write slow enough to be interrupted.
func writeLargeKubeconfig(u testenv.User) (path, content string) {
	var text strings.Builder
	text.WriteString("clusters:\n")
	for i := range 1000 {
		fmt.Fprintf(&text, "- name: c%d\n  cluster:\n    certificate-authority-data: %s\n",
			i, strings.Repeat("AAAA", 400))
	}
	return u.WriteFile(".kube/config", text.String()), text.String()
}

func TestSave_Concurrent(t *testing.T) {
	u := testenv.NewUser(t)
	u.AddCluster("prod")
	var saves sync.WaitGroup
	for i := range 32 {
		saves.Go(func() {
			result := u.Run("doks-auth", "kubeconfig", "save", "prod", fmt.Sprint("--alias=a", i))
			if result.ExitCode != 0 {
				t.Error(result.Stderr)
			}
		})
	}
	saves.Wait()
	config := loadKubeconfig(u)
	if len(config.Contexts) != 32 || len(config.Clusters) != 32 || len(config.AuthInfos) != 32 {
		t.Errorf("%d contexts, %d clusters and %d users, expected 32 of each",
			len(config.Contexts), len(config.Clusters), len(config.AuthInfos))
	}
	if count := u.API.TakeCounts().IssuedTokens; count != 1 {
		t.Errorf("%d tokens were issued, expected 1", count)
	}
}

// signalDuringWrite saves, and sends the signal as soon as the lock is taken.
func signalDuringWrite(u testenv.User, path string, signal os.Signal) {
	save := u.Command("doks-auth", "kubeconfig", "save", "prod")
	u.RequireNoError(save.Start())
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); {
		if _, err := os.Stat(path + ".lock"); err == nil {
			u.RequireNoError(save.Process.Signal(signal))
			_ = save.Wait()
			return
		}
	}
	u.T.Fatal("the lock was never seen")
}

func TestSave_AfterKilledWrite(t *testing.T) {
	u := testenv.NewUser(t)
	u.AddCluster("prod")
	path, _ := writeLargeKubeconfig(u)
	signalDuringWrite(u, path, syscall.SIGKILL)
	if n := len(loadKubeconfig(u).Clusters); n < 1000 {
		t.Fatalf("%d clusters are left", n)
	}
	u.RequireSuccess("doks-auth", "kubeconfig", "save", "prod")
	if n := len(loadKubeconfig(u).Clusters); n != 1001 {
		t.Errorf("%d clusters after the next save", n)
	}
}

func TestSave_InterruptLeavesNoLock(t *testing.T) {
	u := testenv.NewUser(t)
	u.AddCluster("prod")
	path, _ := writeLargeKubeconfig(u)
	signalDuringWrite(u, path, os.Interrupt)
	if left, _ := os.ReadDir(filepath.Dir(path)); len(left) != 1 {
		t.Errorf("left %v", left)
	}
}

// A limit on file size fails a write half-way, as a full disk does.
func TestSave_FullDisk(t *testing.T) {
	u := testenv.NewUser(t)
	u.AddCluster("prod")
	path, content := writeLargeKubeconfig(u)
	result := u.RequireFailure("cannot write the kubeconfig "+path,
		"sh", "-c", "ulimit -f 64; exec doks-auth kubeconfig save prod")
	left, _ := os.ReadDir(filepath.Dir(path))
	if len(left) != 1 || u.ReadFile(".kube/config") != content || result.Stdout != "" {
		t.Errorf("the file changed, or left %v, or claimed %q", left, result.Stdout)
	}
}

func TestSave_CommandIsSymlinkOnPath(t *testing.T) {
	u := testenv.NewUser(t)
	u.AddCluster("prod")
	link := filepath.Join(u.Dir, "doks-auth")
	u.RequireNoError(os.Symlink(testenv.Binary, link))
	u.WithEnv("PATH", u.Dir).RequireSuccess("doks-auth", "kubeconfig", "save", "prod", "--alias=a")
	if command := loadKubeconfig(u).AuthInfos["a"].Exec.Command; command != link {
		t.Errorf("the command is %s, expected %s", command, link)
	}
}

func TestSync_HundredEntries(t *testing.T) {
	u := testenv.NewUser(t)
	for i := range 100 {
		cluster := u.AddCluster(fmt.Sprint("c", i))
		u.RequireSuccess("doks-auth", "kubeconfig", "save", cluster.Name)
		if i%20 == 0 {
			u.ReplaceCluster(cluster)
		}
	}
	u.API.TakeCounts()
	result := u.Run("doks-auth", "kubeconfig", "sync")
	counts := u.API.TakeCounts()
	if result.ExitCode != 0 || result.Stderr != "" || counts.Requests != 6 || counts.IssuedTokens != 5 {
		t.Errorf("got %+v and %+v, expected one list and five issued tokens", result, counts)
	}
}

func TestToken_RepairsFiftyEntriesConcurrently(t *testing.T) {
	u := testenv.NewUser(t)
	var clusters []fakeapi.Cluster
	for i := range 50 {
		clusters = append(clusters, u.AddCluster(fmt.Sprint("c", i)))
	}
	u.RequireSuccess("doks-auth", "kubeconfig", "save", "--all")
	for i, cluster := range clusters {
		clusters[i] = u.ReplaceCluster(cluster)
	}
	before := loadKubeconfig(u)
	var plugins sync.WaitGroup
	for user := range before.AuthInfos {
		plugins.Go(func() {
			result := u.Run("sh", "-c", formatPluginCommand(before, user))
			if strings.Contains(result.Stderr, "cannot be repaired") {
				t.Error(result.Stderr)
			}
		})
	}
	plugins.Wait()
	after := loadKubeconfig(u)
	for _, cluster := range clusters {
		if server := after.Clusters["do-nyc1-"+cluster.Name].Server; server != cluster.Endpoint {
			t.Errorf("%s has the server %s, expected %s", cluster.Name, server, cluster.Endpoint)
		}
	}
}

// The size limit admits a copy of the old file, but not the longer new content.
func TestSave_FailedWriteLeavesNoBackup(t *testing.T) {
	u := testenv.NewUser(t)
	u.AddCluster("prod")
	u.RequireSuccess("doks-auth", "token", "prod")
	path := u.WriteFile(".kube/config", "users:\n- name: a\n  user: {token: static}\n")
	const save = "exec doks-auth kubeconfig save prod --alias=a --force"
	u.RequireFailure("file too large", "sh", "-c", "ulimit -f 1; "+save)
	if left, _ := os.ReadDir(filepath.Dir(path)); len(left) != 1 {
		t.Errorf("left %v", left)
	}
	if stdout := u.RequireSuccess("sh", "-c", save); !strings.Contains(stdout, "backup holds static credentials") {
		t.Errorf("the backup's token is not mentioned:\n%s", stdout)
	}
}

func TestUnreadableFile_HintRestoresInterruptedWrite(t *testing.T) {
	u := testenv.NewUser(t)
	u.AddCluster("prod")
	u.WriteFile(".kube/config", "users:\n- name: a\nr: {token: t}}\n")
	u.WriteFile(".kube/config.doks-auth-old", "users:\n- name: old\n")
	result := u.RequireFailure("a write was interrupted", "doks-auth", "kubeconfig", "save", "prod")
	_, hint, _ := strings.Cut(result.Stderr, "run: ")
	u.RequireSuccess("sh", "-c", hint+"doks-auth kubeconfig save prod")
	left, _ := os.ReadDir(filepath.Join(u.Dir, ".kube"))
	if len(left) != 1 || loadKubeconfig(u).AuthInfos["old"] == nil {
		t.Errorf("left %v, and the file is %q", left, u.ReadFile(".kube/config"))
	}
}

package testenv

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"doks-auth/internal/dev/fakeapi"
)

// Root is the project's directory, seen from a package under internal/dev.
const Root = "../../.."

// Kubernetes runs one etcd, and on it a real kube-apiserver for each cluster of a fake API.
type Kubernetes struct {
	dir, etcdURL string
	stopEtcd     func()
	// starting lets servers start in turn, so that none times out on a small machine.
	starting sync.Mutex
}

// StartKubernetes puts the programs that make installed on PATH, and starts etcd.
func StartKubernetes() (*Kubernetes, error) {
	tools, err := filepath.Abs(filepath.Join(Root, ".tools", "e2e", "bin"))
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(tools); err != nil {
		return nil, fmt.Errorf("the tools are missing; make e2e installs them: %w", err)
	}
	os.Setenv("PATH", tools+string(os.PathListSeparator)+os.Getenv("PATH"))

	k := &Kubernetes{etcdURL: "http://127.0.0.1:" + FindFreePort()}
	k.dir, err = os.MkdirTemp("", "doks-auth-kubernetes")
	if err != nil {
		return nil, err
	}
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	if err := os.WriteFile(filepath.Join(k.dir, "accounts.key"), keyPEM, 0o600); err != nil {
		return nil, err
	}
	peer := "http://127.0.0.1:" + FindFreePort()
	isReady := func() bool { return isResponding(k.etcdURL+"/health", nil) }
	k.stopEtcd, err = startServer(k.dir, isReady, "etcd",
		"--data-dir=etcd", "--listen-client-urls="+k.etcdURL, "--advertise-client-urls="+k.etcdURL,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	return k, err
}

// Stop stops etcd and removes all files.
func (k *Kubernetes) Stop() {
	k.stopEtcd()
	os.RemoveAll(k.dir)
}

// NewUser returns a user whose clusters are real, each accepting only the tokens issued for it.
func (k *Kubernetes) NewUser(t testing.TB) User {
	var api *fakeapi.Server
	api = fakeapi.NewWithControlPlane(func(c fakeapi.Cluster) (fakeapi.ControlPlane, error) {
		return k.startAPIServer(c.ID, api.ReviewURL(c.ID))
	})
	t.Cleanup(api.Close)
	return NewUserWithAPI(t, api)
}

// startAPIServer starts a server that asks reviewURL about tokens, if it is set, and that has any further flags.
func (k *Kubernetes) startAPIServer(id, reviewURL string, flags ...string) (fakeapi.ControlPlane, error) {
	k.starting.Lock()
	defer k.starting.Unlock()
	dir, port := filepath.Join(k.dir, id), FindFreePort()
	plane := fakeapi.ControlPlane{Endpoint: "https://127.0.0.1:" + port}
	webhook := fmt.Sprintf(`{"apiVersion":"v1","kind":"Config","current-context":"fakeapi",
"clusters":[{"name":"fakeapi","cluster":{"server":%q}}],
"contexts":[{"name":"fakeapi","context":{"cluster":"fakeapi"}}]}`, reviewURL)
	if err := os.Mkdir(dir, 0o700); err != nil {
		return plane, err
	}
	if err := os.WriteFile(filepath.Join(dir, "webhook"), []byte(webhook), 0o600); err != nil {
		return plane, err
	}
	ready := func() bool {
		chain, _ := os.ReadFile(filepath.Join(dir, "apiserver.crt"))
		_, plane.CA = pem.Decode(chain) // the server's own certificate comes first
		return isResponding(plane.Endpoint+"/readyz", plane.CA)
	}
	if reviewURL != "" {
		flags = append(flags, "--authentication-token-webhook-config-file=webhook",
			"--authentication-token-webhook-cache-ttl=0s")
	}
	stop, err := startServer(dir, ready, "kube-apiserver", append(flags,
		"--etcd-servers="+k.etcdURL, "--etcd-prefix=/"+id, "--watch-cache=false", "--cert-dir=.",
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+port,
		"--endpoint-reconciler-type=none",
		"--service-account-key-file=../accounts.key", "--service-account-signing-key-file=../accounts.key",
		"--service-account-issuer="+plane.Endpoint, "--service-cluster-ip-range=10.96.0.0/24",
		"--authorization-mode=RBAC")...)
	plane.Deleted, plane.Stop = stop, stop
	return plane, err
}

// startServer starts a server and waits until it is ready. A shell kills it when our end of a pipe closes,
// so that it does not outlive a test run that crashes.
func startServer(dir string, ready func() bool, name string, args ...string) (stop func(), err error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return nil, err
	}
	const supervisor = `"$@" >log 2>&1 & read _; kill -9 $!; wait`
	cmd := exec.Command("sh", append([]string{"-c", supervisor, "sh", path}, args...)...)
	cmd.Dir = dir
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	stop = sync.OnceFunc(func() { stdin.Close(); _ = cmd.Wait() })
	for deadline := time.Now().Add(90 * time.Second); !ready(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			stop()
			log, _ := os.ReadFile(filepath.Join(dir, "log"))
			return nil, fmt.Errorf("%s did not start:\n%s", name, log[max(0, len(log)-2000):])
		}
	}
	return stop, nil
}

func isResponding(url string, ca []byte) bool {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}
	client := http.Client{Timeout: 5 * time.Second, Transport: transport}
	response, err := client.Get(url)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

var portCount atomic.Int32

// FindFreePort stays below the ports that the system hands out, one of which could be taken before the server binds it.
func FindFreePort() string {
	for {
		port := strconv.Itoa(20000 + (os.Getpid()*100+int(portCount.Add(1)))%12000)
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			listener.Close()
			return port
		}
	}
}

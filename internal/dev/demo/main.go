// Demo runs the doks-auth binary that its argument names against a fake DigitalOcean API. It needs no account.
package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
)

func main() {
	var err error
	switch {
	case os.Args[0] == clientName:
		err = runClient()
	case len(os.Args) != 2:
		err = fmt.Errorf("usage: %s BINARY", os.Args[0])
	default:
		err = runDemo(os.Args[1])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

// terminal prints commands and their output, and keeps the first unexpected result.
type terminal struct {
	home string
	env  []string
	// programs maps a command's name to its path.
	programs map[string]string
	err      error
}

func (t *terminal) run(comment, commandLine string, expectedExitCode int) {
	args := strings.Fields(commandLine)
	cmd := exec.Command(t.programs[args[0]], args[1:]...)
	cmd.Args[0], cmd.Env = args[0], t.env
	start := time.Now()
	output, _ := cmd.CombinedOutput()
	fmt.Printf("\n# %s\n$ %s\n%s(%d ms)\n", comment, commandLine,
		strings.ReplaceAll(string(output), t.home, "~"), time.Since(start).Milliseconds())
	if exitCode := cmd.ProcessState.ExitCode(); exitCode != expectedExitCode {
		t.err = cmp.Or(t.err, fmt.Errorf("%s exited with %d, expected %d", commandLine, exitCode, expectedExitCode))
	}
}

func runDemo(binary string) error {
	home, err := os.MkdirTemp("", "doks-auth-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	binary, err = filepath.Abs(binary)
	if err != nil {
		return err
	}
	api := fakeapi.New()
	defer api.Close()
	api.Configure(func(s *fakeapi.Settings) { s.Latency = 150 * time.Millisecond })
	blue, blueErr := api.AddCluster(fakeapi.Cluster{Team: testenv.Team, Name: "prod"})
	green, greenErr := api.AddCluster(fakeapi.Cluster{Team: testenv.Team, Name: "prod-green"})
	if err := cmp.Or(blueErr, greenErr); err != nil {
		return err
	}
	t := terminal{home: home, programs: map[string]string{"doks-auth": binary, clientName: os.Args[0]}, env: []string{
		"HOME=" + home, "XDG_CACHE_HOME=" + filepath.Join(home, ".cache"), "PATH=" + filepath.Dir(binary),
		"DIGITALOCEAN_API_URL=" + api.URL, "DIGITALOCEAN_TOKEN=" + api.NewAPIToken(testenv.Team),
	}}

	fmt.Println("This runs against a fake DigitalOcean API on this machine, with 150 ms of latency.")
	fmt.Println("kubectl here is a few lines on kubectl's own library, client-go, that send one request.")
	t.run("The team has two clusters.", "doks-auth list", 0)
	t.run("Save a kubeconfig entry for prod.", "doks-auth kubeconfig save prod", 0)
	t.run("A read uses the cached token, and waits for no API request.", "kubectl get pods", 0)
	t.run("A write first revalidates the name.", "kubectl apply -f app.yaml", 0)

	api.UpdateCluster(blue.ID, func(c *fakeapi.Cluster) { c.Name = "prod-old" })
	api.UpdateCluster(green.ID, func(c *fakeapi.Cluster) { c.Name = "prod" })
	t.run("Someone swaps the names. The old cluster still runs, but the write is refused.", "kubectl apply -f app.yaml",
		1)
	t.run("Move the context to the new prod.", "doks-auth kubeconfig repair do-nyc1-prod --to=prod", 0)
	t.run("The write now reaches it.", "kubectl apply -f app.yaml", 0)

	if _, err := api.ReplaceCluster(green.ID); err != nil {
		return err
	}
	t.run("prod is deleted and created again. The entry follows by itself.", "kubectl apply -f app.yaml", 1)
	t.run("The next command works.", "kubectl apply -f app.yaml", 0)
	t.run("If authentication ever fails, doctor names the cause.", "doks-auth doctor", 0)
	return t.err
}

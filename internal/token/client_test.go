package token

import (
	"errors"
	"strings"
	"testing"

	"doks-auth/internal/process"
)

func TestClassifyProcess(t *testing.T) {
	for expected, commandLines := range map[ClientKind][]string{
		ClientReader: {
			"kubectl get pods", "/usr/bin/kubectl logs -f web", `C:\bin\KUBECTL.EXE describe pod apply`,
			"kubectl1.34.3 top nodes", "kubectl -n delete get pods", "kubectl --context=prod --namespace web get pods",
			"kubectl --insecure-skip-tls-verify -v=6 version", "kubectl __complete delete ''",
			"helm list", "helm3 --kube-context prod --debug status web",
		},
		ClientWriter: {
			"kubectl", "kubectl apply -f get", "kubectl -n get delete pod web", "kubectl --context get apply",
			"kubectl --unknown get delete pod web", "kubectl --selector=a get", "kubectl -nweb get", "kubectl -n",
			"kubectl -- get", "kubectl exec web -- get", "kubectl proxy", "kubectl list", "kubectl Get",
			"kubectl --insecure-skip-tls-verify delete get", "kubectl-plugin get",
			"helm upgrade list chart", "helm -n list uninstall web", "helm logs", "helmfile list", "helm-diff status",
		},
		ClientOther: {"k9s", "python list.py", "terraform-provider-helm_v3.1.2", "sh -c kubectl get"},
	} {
		for _, commandLine := range commandLines {
			if actual := classifyProcess(process.Info{Args: strings.Fields(commandLine)}); actual != expected {
				t.Errorf("%q is %s, expected %s", commandLine, actual, expected)
			}
		}
	}
	symlink := process.Info{Executable: "/usr/bin/kubectl", Args: []string{"k", "delete", "pod", "web"}}
	if actual := classifyProcess(symlink); actual != ClientWriter {
		t.Errorf("a symlink to kubectl is %s", actual)
	}
}

func TestIdentifyClient(t *testing.T) {
	for _, test := range []struct {
		ancestors []string // the parent first
		kind      ClientKind
		pid       int
	}{
		{nil, ClientWriter, 0},
		{[]string{""}, ClientWriter, 0},
		{[]string{"kubectl get", "helm upgrade"}, ClientReader, 0},
		{[]string{"sh wrapper", "kubectl apply"}, ClientWriter, 1},
		{[]string{"sh wrapper", "op run", "helm list"}, ClientReader, 2},
		{[]string{"python"}, ClientOther, 0},
		{[]string{"python", "sh", "sh", "kubectl get"}, ClientOther, 0},
	} {
		client := IdentifyClient(0, func(pid int) (process.Info, error) {
			if pid >= len(test.ancestors) {
				return process.Info{}, errors.New("permission denied")
			}
			return process.Info{Args: strings.Split(test.ancestors[pid], " "), ParentID: pid + 1}, nil
		})
		if client.Kind != test.kind || client.PID != test.pid {
			t.Errorf("under %q the client is %+v", test.ancestors, client)
		}
	}
}

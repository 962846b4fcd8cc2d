package token

import (
	"slices"
	"strings"

	"doks-auth/internal/process"
)

// ClientKind is what the client may do with its token. It is inferred from the client's arguments.
type ClientKind int

const (
	// ClientWriter is kubectl or Helm with any other command than a read-only one, or an unreadable process.
	ClientWriter ClientKind = iota
	// ClientReader is kubectl or Helm with a command that is surely read-only.
	ClientReader
	// ClientOther is any other program.
	ClientOther
)

func (k ClientKind) String() string {
	return [...]string{"a kubectl or Helm write", "a kubectl or Helm read", "another program"}[k]
}

// Client is the process that requests a token.
type Client struct {
	Kind ClientKind
	PID  int
	Args []string
}

// maxAncestorCount reaches a kubectl that runs this program through two wrappers.
const maxAncestorCount = 3

// IdentifyClient returns the nearest ancestor that is kubectl or Helm, or else the parent process.
func IdentifyClient(parentPID int, inspect func(pid int) (process.Info, error)) Client {
	parent := Client{Kind: ClientWriter, PID: parentPID}
	pid := parentPID
	for range maxAncestorCount {
		info, err := inspect(pid)
		if err != nil || len(info.Args) == 0 || info.Args[0] == "" {
			break
		}
		if kind := classifyProcess(info); kind != ClientOther {
			return Client{Kind: kind, PID: pid, Args: info.Args}
		}
		if pid == parentPID {
			parent.Kind, parent.Args = ClientOther, info.Args
		}
		pid = info.ParentID
	}
	return parent
}

// commandSyntax is enough of a client's command line to find its verb. Each field is a space-separated list.
type commandSyntax struct {
	program string
	// valueFlags take the next argument. Any flag in neither list makes the verb uncertain.
	valueFlags, booleanFlags string
	readOnlyVerbs            string
}

var commandSyntaxes = [...]commandSyntax{
	{
		program: "kubectl",
		valueFlags: "-n --namespace --context --kubeconfig --cluster --user -s --server --as --as-group --as-uid " +
			"--request-timeout --cache-dir --kuberc -v --v",
		booleanFlags: "--insecure-skip-tls-verify --match-server-version --warnings-as-errors --disable-compression",
		readOnlyVerbs: "get describe logs top events explain version api-resources api-versions cluster-info " +
			"completion __complete __completeNoDesc",
	},
	{
		program:       "helm",
		valueFlags:    "-n --namespace --kube-context --kubeconfig --kube-as-user --kube-as-group --burst-limit --qps",
		booleanFlags:  "--debug",
		readOnlyVerbs: "list ls status get history hist version completion __complete __completeNoDesc",
	},
}

func classifyProcess(info process.Info) ClientKind {
	// The executable identifies a symlink such as k.
	for _, path := range []string{info.Args[0], info.Executable} {
		name := strings.ToLower(path[strings.LastIndexAny(path, `/\`)+1:])
		for _, syntax := range commandSyntaxes {
			suffix, isMatch := strings.CutPrefix(strings.TrimSuffix(name, ".exe"), syntax.program)
			if !isMatch {
				continue
			}
			// Any suffix but a version is a plugin or another tool, whose verbs are unknown.
			if strings.Trim(suffix, "-_.v0123456789") == "" && syntax.isReadOnly(info.Args[1:]) {
				return ClientReader
			}
			return ClientWriter
		}
	}
	return ClientOther
}

func (s commandSyntax) isReadOnly(args []string) bool {
	isIn := func(list, word string) bool { return slices.Contains(strings.Split(list, " "), word) }
	for len(args) > 0 {
		arg := args[0]
		name, _, hasValue := strings.Cut(arg, "=")
		switch {
		case !strings.HasPrefix(arg, "-"):
			return isIn(s.readOnlyVerbs, arg)
		case isIn(s.booleanFlags, name) || hasValue && isIn(s.valueFlags, name):
			args = args[1:]
		case isIn(s.valueFlags, arg) && len(args) > 1:
			args = args[2:]
		default:
			return false
		}
	}
	return false
}

package kubeconfig

import (
	"encoding/base64"
	"slices"

	"go.yaml.in/yaml/v4"
)

// Cluster is where a server is and how it is verified.
type Cluster struct {
	Server, TLSServerName, ProxyURL string
	// CA is in PEM. It is empty if it is in another file, or if the client skips verification.
	CA []byte
}

// Context pairs a cluster with a user.
type Context struct{ Cluster, User, Namespace string }

// User is how a client authenticates.
type User struct {
	Exec  Exec
	Token string
	// StaticCredential is the key that silently disables Exec, if there is one.
	StaticCredential string
}

// Exec is a credential plugin.
type Exec struct {
	APIVersion, Command, InstallHint string
	Args                             []string
	Env                              []Variable
}

// Variable is one of a plugin's environment variables.
type Variable struct{ Name, Value string }

var staticCredentials = []string{
	"token", "tokenFile", "username", "client-certificate", "client-certificate-data", "auth-provider",
}

func readCluster(r reader) Cluster {
	cluster := Cluster{
		Server:        r.get("server").getString(),
		TLSServerName: r.get("tls-server-name").getString(),
		ProxyURL:      r.get("proxy-url").getString(),
	}
	var isInsecure bool
	flag := r.get("insecure-skip-tls-verify")
	if !flag.hasKind(yaml.ScalarNode) || flag.node.Decode(&isInsecure) == nil && !isInsecure {
		cluster.CA, _ = base64.StdEncoding.DecodeString(r.get("certificate-authority-data").getString())
	}
	return cluster
}

func readContext(r reader) Context {
	return Context{
		Cluster:   r.get("cluster").getString(),
		User:      r.get("user").getString(),
		Namespace: r.get("namespace").getString(),
	}
}

func readUser(r reader) User {
	exec := r.get("exec")
	user := User{Token: r.get("token").getString(), StaticCredential: findStaticCredential(r), Exec: Exec{
		APIVersion:  exec.get("apiVersion").getString(),
		Command:     exec.get("command").getString(),
		InstallHint: exec.get("installHint").getString(),
	}}
	for _, arg := range exec.getList("args") {
		user.Exec.Args = append(user.Exec.Args, arg.getString())
	}
	for _, variable := range exec.getList("env") {
		name, value := variable.get("name").getString(), variable.get("value").getString()
		user.Exec.Env = append(user.Exec.Env, Variable{name, value})
	}
	return user
}

// findStaticCredential returns the first key of staticCredentials that has a value, or "".
func findStaticCredential(r reader) string {
	if i := slices.IndexFunc(staticCredentials, func(key string) bool { return !isEmpty(r.get(key).node) }); i >= 0 {
		return staticCredentials[i]
	}
	return ""
}

// SetServer keeps the user's own settings, such as proxy-url, but none that would weaken or contradict the CA.
// Like the other setters, it reports whether anything changed.
func (c *Config) SetServer(cluster *Item[Cluster], server string, ca []byte) bool {
	return c.Clusters.editFields(cluster, func(fields *yaml.Node) {
		deleteKeys(fields, "certificate-authority", "insecure-skip-tls-verify", "tls-server-name")
		setValue(fields, "server", newString(server))
		setValue(fields, "certificate-authority-data", newString(base64.StdEncoding.EncodeToString(ca)))
	})
}

// SetContext leaves the namespace as it is if none is given.
func (c *Config) SetContext(context *Item[Context], to Context) bool {
	return c.Contexts.editFields(context, func(fields *yaml.Node) {
		setValue(fields, "cluster", newString(to.Cluster))
		setValue(fields, "user", newString(to.User))
		if to.Namespace != "" {
			setValue(fields, "namespace", newString(to.Namespace))
		}
	})
}

// SetExec makes the plugin the user's only credential, as any other would disable it, and sets provideClusterInfo.
func (c *Config) SetExec(user *Item[User], to Exec) bool {
	return c.Users.editFields(user, func(fields *yaml.Node) {
		deleteKeys(fields, staticCredentials...)
		deleteKeys(fields, "password", "client-key", "client-key-data")
		exec := ensureCollection(fields, "exec", yaml.MappingNode)
		setValue(exec, "apiVersion", newString(to.APIVersion))
		setValue(exec, "command", newString(to.Command))
		var args, env []*yaml.Node
		for _, arg := range to.Args {
			args = append(args, newString(arg))
		}
		setList(exec, "args", args)
		for _, variable := range to.Env {
			env = append(env, &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{
				newString("name"), newString(variable.Name), newString("value"), newString(variable.Value),
			}})
		}
		setList(exec, "env", env)
		if to.InstallHint != "" {
			setValue(exec, "installHint", newString(to.InstallHint))
		}
		if isEmpty(getValue(exec, "interactiveMode")) {
			setValue(exec, "interactiveMode", newString("Never"))
		}
		setValue(exec, "provideClusterInfo", &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!bool", Value: "true"})
	})
}

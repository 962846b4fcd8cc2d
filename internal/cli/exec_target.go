package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"doks-auth/internal/apiserver"
	"doks-auth/internal/apitoken"
	"doks-auth/internal/clierror"
	"doks-auth/internal/clusterexec"
	"doks-auth/internal/doapi"
	"doks-auth/internal/entry"
	"doks-auth/internal/kubeconfig"
	"doks-auth/internal/loopback"
	"doks-auth/internal/resolve"
	"doks-auth/internal/token"
	"doks-auth/internal/tokencache"
)

// execTarget is the cluster to which exec is pinned, with its first token.
type execTarget struct {
	provider *token.Provider
	result   token.Result
	options  execOptions
}

func (t execTarget) getSelector() resolve.Selector {
	return resolve.Selector{Name: t.result.Record.ClusterID}
}

// getCurrentToken revalidates the name as for a write, and returns a token for the cluster that has it.
func (a *app) getCurrentToken(
	ctx context.Context, provider *token.Provider, selector resolve.Selector, flags token.Flags, hasTimeout bool,
) (token.Result, error) {
	result, err := provider.GetToken(ctx, token.Request{
		Selector: selector, Server: apiserver.Server{URL: flags.ServerURL}, Flags: flags, StartedAt: a.process.Now(),
		Client: token.Client{Kind: token.ClientWriter, PID: os.Getpid()}, Interaction: a.newInteraction(hasTimeout),
	})
	if err == nil {
		a.printTokenNotices(provider, result)
	}
	return result, err
}

// waitForNewAPIServer waits until a new cluster responds, which can be later than the API reports it as running.
// An older cluster is not probed, as that costs three round trips.
func (a *app) waitForNewAPIServer(ctx context.Context, result token.Result) error {
	const maxClusterAge, probeTimeout = 30 * time.Minute, 5 * time.Second
	cluster := result.Resolution.Cluster
	if a.process.Now().Sub(cluster.CreatedAt) > maxClusterAge {
		return nil
	}
	for {
		// A browser login may have used up ctx's deadline.
		probeCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout)
		status, err := apiserver.Probe(probeCtx, apiserver.Server{}, token.GetCredentials(result.Record))
		cancel()
		if err == nil && status < http.StatusInternalServerError {
			return nil
		}
		if err == nil {
			err = fmt.Errorf("its status is %d", status)
		}
		failure := clierror.New(clierror.NotReady,
			"the API server of the new cluster %s is not ready: %v", cluster, err)
		if !doapi.WaitBeforeRetry(ctx, doapi.PollInterval) {
			return failure.WithHint("wait longer with --timeout 10m; a control-plane firewall must allow this address")
		}
		a.logf("%v; retrying", failure)
	}
}

// preparePlugin returns the plugin for the target's ID, and makes sure that its cache holds the first token.
func (a *app) preparePlugin(target execTarget, directory clusterexec.Directory) (*kubeconfig.Exec, error) {
	// A doks-auth on PATH may be another version.
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cache := a.getCache()
	if cache.Directory == "" {
		cache.Directory = directory.GetTokenCachePath()
		target.provider.SeedCache(cache, target.result, target.options.flags)
	}
	credential := target.provider.API.Credential
	plugin := entry.Entry{
		Command: executable, Selector: target.getSelector(), Source: credential.Source,
		Env: []kubeconfig.Variable{
			{Name: "GOMAXPROCS", Value: "1"}, {Name: clusterexec.CacheVariable, Value: cache.Directory},
		},
	}
	for _, variable := range credential.Env {
		plugin = plugin.WithVariable(kubeconfig.Variable(variable))
	}
	return new(plugin.WithFlags(target.options.pluginFlagArgs...).FormatExec()), nil
}

func (a *app) startProxy(target execTarget) (*loopback.Server, error) {
	client, err := apiserver.NewClient(apiserver.Server{}, token.GetCredentials(target.result.Record))
	if err != nil {
		return nil, err
	}
	renew := func(isRejected bool) (clusterexec.Token, error) {
		record, err := a.renewProxyToken(target, isRejected)
		if err != nil {
			// A client shows only part of a response, or none of it.
			a.reportError(err)
			return clusterexec.Token{}, errRenewalFailed
		}
		return newProxyToken(record), nil
	}
	return clusterexec.StartProxy(client, newProxyToken(target.result.Record), renew)
}

var errRenewalFailed = errors.New("cannot renew the cluster token; the cause is on the stderr of doks-auth exec")

func (a *app) renewProxyToken(target execTarget, isRejected bool) (tokencache.Record, error) {
	ctx, cancel := context.WithTimeout(context.Background(), token.DefaultTimeout)
	defer cancel()
	provider := target.provider
	// The API token may have been rotated since the start.
	if first := provider.API.Credential; !first.IsFromPipe() {
		credential, err := apitoken.ResolveSource(ctx, first.Source, a.process.Getenv)
		if err != nil {
			return tokencache.Record{}, err
		}
		provider = a.newProvider(credential)
	}
	first := target.options.flags
	flags := token.Flags{TTL: first.TTL, SSO: first.SSO, SSOPort: first.SSOPort, Verify: isRejected}
	result, err := a.getCurrentToken(ctx, provider, target.getSelector(), flags, false)
	return result.Record, err
}

func newProxyToken(record tokencache.Record) clusterexec.Token {
	return clusterexec.Token{Value: record.Token, Expiry: token.GetReportedExpiry(record)}
}

// singleContext is a whole kubeconfig, whose cluster, user and context have one name.
type singleContext struct {
	name, namespace string
	credentials     apiserver.Credentials
	// plugin, if set, is written in place of the token.
	plugin *kubeconfig.Exec
}

func newSingleContext(result token.Result, namespace string) singleContext {
	return singleContext{
		name: entry.FormatDoctlName(result.Resolution.Cluster), namespace: namespace,
		credentials: token.GetCredentials(result.Record),
	}
}

func (c singleContext) render() ([]byte, error) {
	return kubeconfig.Render(func(config *kubeconfig.Config) error {
		config.SetServer(config.Clusters.Ensure(c.name), c.credentials.Endpoint, []byte(c.credentials.CA))
		fields := kubeconfig.Context{Cluster: c.name, User: c.name, Namespace: c.namespace}
		config.SetContext(config.Contexts.Ensure(c.name), fields)
		if user := config.Users.Ensure(c.name); c.plugin != nil {
			config.SetExec(user, *c.plugin)
		} else {
			config.SetToken(user, c.credentials.Token)
		}
		config.SetCurrentContext(c.name)
		return nil
	})
}

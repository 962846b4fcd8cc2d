package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/transport"

	"doks-auth/internal/clierror"
	"doks-auth/internal/terraform/guard"
	"doks-auth/internal/terraform/tfstate"
)

const requestTimeout = 15 * time.Second

// clusterClient sends authenticated requests to one API server.
type clusterClient struct {
	clusterID string
	baseURL   *url.URL
	transport http.RoundTripper
	// canListSecrets is whether the credentials may list the secrets of all namespaces.
	canListSecrets bool
}

// RoundTrip sends the request's path and query to the API server.
func (c clusterClient) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	query := request.URL.RawQuery
	request.URL = c.baseURL.JoinPath(request.URL.Path)
	request.URL.RawQuery = query
	return c.transport.RoundTrip(request)
}

// listSecrets returns the status code of the request with which Helm finds releases. namespace may be empty.
func (c clusterClient) listSecrets(ctx context.Context, namespace string) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	path := "/api/v1/secrets"
	if namespace != "" {
		path = "/api/v1/namespaces/" + url.PathEscape(namespace) + "/secrets"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, path+"?limit=1", nil)
	if err != nil {
		return 0, err
	}
	request.Header.Set("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json")
	response, err := c.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

// openCluster authenticates as the providers are about to, and verifies that helm can read its releases.
func (s *session) openCluster(ctx context.Context, clusterID string) (connection, error) {
	opened, client, err := s.authenticate(ctx, clusterID)
	if err != nil {
		return opened, err
	}
	s.openedCluster = &client
	if client.canListSecrets {
		return opened, nil
	}
	failure := clierror.New(clierror.AccessDenied, "the credentials for cluster %s may not list secrets", clusterID).
		WithHint("Helm stores its releases in secrets, and its provider would remove them from the state. " +
			"Use an API token whose role may list secrets. The viewer and biller roles may not.")
	state, err := s.pullState()
	if err != nil {
		return opened, failure.WithHint("The state could not be searched for releases: %v.", err)
	}
	guardAddress := s.stack.GuardAddress()
	if _, guardEntry, err := s.findGuard(clusterID); err == nil {
		guardAddress = guardEntry.ConfigAddress()
	}
	for _, namespace := range listReleaseNamespaces(state.ListObjects(guardAddress)) {
		if status, err := client.listSecrets(ctx, namespace); err != nil || status != http.StatusOK {
			return opened, failure.WithHint("The state has a release in the namespace %q.", namespace)
		}
	}
	return opened, nil
}

func listReleaseNamespaces(objects []tfstate.Entry) (namespaces []string) {
	for _, object := range objects {
		if object.Resource.Type == "helm_release" {
			namespaces = append(namespaces, cmp.Or(object.GetAttribute[string]("namespace"), "default"))
		}
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

// authenticate returns a connection whose credentials the API server has accepted, and a client that uses them.
func (s *session) authenticate(ctx context.Context, clusterID string) (connection, clusterClient, error) {
	opened, err := s.describeConnection(ctx, clusterID)
	if err != nil {
		return opened, clusterClient{}, err
	}
	client, status, err := connect(ctx, opened)
	if status == http.StatusUnauthorized && !s.settings.isOtherCloud() {
		refreshing := opened
		args := slices.Concat(opened.Exec.Args, []string{"--refresh"})
		refreshing.Exec = s.newExecPlugin(opened.Exec.Command, args...)
		client, status, err = connect(ctx, refreshing)
	}
	switch {
	case err != nil:
	case status == http.StatusUnauthorized:
		err = clierror.New(clierror.AccessDenied, "the API server at %s rejects the credentials (401)", opened.Host).
			WithHint("Check the credentials with kubectl. For DigitalOcean, run:\n  %s",
				clierror.FormatCommand(append([]string{"doctor", clusterID}, s.stack.SourceArgs...)...))
	case status != http.StatusOK && status != http.StatusForbidden:
		err = clierror.New(clierror.Unavailable, "the API server at %s responds with %d", opened.Host, status).
			WithHint("Try again in a few minutes.")
	}
	client.clusterID = clusterID
	client.canListSecrets = status == http.StatusOK
	return opened, client, err
}

func (s *session) describeConnection(ctx context.Context, clusterID string) (connection, error) {
	endpoint, err := s.getEndpoint(ctx, clusterID)
	opened := connection{Host: endpoint.Host, CA: endpoint.CA}
	config := s.settings
	if !config.isOtherCloud() {
		args := []string{"token", clusterID, "--server", endpoint.Host, "--verify"}
		opened.Exec = s.newExecPlugin(s.stack.Command, slices.Concat(args, s.source.Args(), config.LoginArgs)...)
		return opened, err
	}
	var plugin []string
	if config.Exec.ElementsAs(ctx, &plugin, false).HasError() ||
		config.Token.IsUnknown() || config.ClientCertificate.IsUnknown() || config.ClientKey.IsUnknown() {
		return opened, clierror.New(clierror.UnsafePlan, "the cluster's credentials are unknown during plan").
			WithHint("Apply the change that hides them first, with -target.")
	}
	if len(plugin) > 0 {
		opened.Exec = s.newExecPlugin(plugin[0], plugin[1:]...)
	}
	opened.Token = config.Token.ValueString()
	opened.ClientCertificate = config.ClientCertificate.ValueStringPointer()
	opened.ClientKey = config.ClientKey.ValueStringPointer()
	return opened, nil
}

func (s *session) getEndpoint(ctx context.Context, clusterID string) (endpoint guard.Endpoint, err error) {
	if s.settings.isOtherCloud() {
		return guard.Endpoint{Host: s.settings.Host.ValueString(), CA: s.settings.CA.ValueString()}, nil
	}
	args := append([]string{"endpoint", clusterID}, s.source.Args()...)
	output, err := s.newExecPlugin(s.stack.Command, args...).run(ctx)
	if err == nil {
		err = json.Unmarshal(output, &endpoint)
	}
	return endpoint, err
}

// connect gets credentials as client-go does, and returns the status code of a request that uses them.
func connect(ctx context.Context, opened connection) (client clusterClient, status int, err error) {
	config := transport.Config{BearerToken: opened.Token, TLS: transport.TLSConfig{CAData: []byte(opened.CA)}}
	if opened.ClientCertificate != nil && opened.ClientKey != nil {
		config.TLS.CertData, config.TLS.KeyData = []byte(*opened.ClientCertificate), []byte(*opened.ClientKey)
	} else if opened.Token == "" && opened.Exec != nil {
		output, err := opened.Exec.run(ctx)
		if err != nil {
			return client, 0, err
		}
		var credential v1.ExecCredential
		if json.Unmarshal(output, &credential) != nil || credential.Status == nil {
			return client, 0, fmt.Errorf("%s did not print an ExecCredential", opened.Exec.Command)
		}
		config.BearerToken = credential.Status.Token
		config.TLS.CertData = []byte(credential.Status.ClientCertificateData)
		config.TLS.KeyData = []byte(credential.Status.ClientKeyData)
	}
	client.baseURL, err = url.Parse("https://" + strings.TrimPrefix(opened.Host, "https://") + "/")
	if err == nil {
		client.transport, err = transport.New(&config)
	}
	if err == nil {
		status, err = client.listSecrets(ctx, "")
	}
	if err != nil {
		return client, 0, clierror.New(clierror.Unavailable, "cannot reach the cluster at %s: %v", opened.Host, err).
			WithHint("Check the network and the control plane firewall. During an upgrade, try again in a few minutes.")
	}
	return client, status, nil
}

// run returns the plugin's stdout. It sets no timeout, as a single sign-on can take minutes.
func (p execPlugin) run(ctx context.Context) ([]byte, error) {
	cmd := exec.CommandContext(ctx, p.Command, p.Args...)
	cmd.Env = os.Environ()
	for name, value := range p.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err == nil {
		return output, nil
	}
	exit, hasExited := errors.AsType[*exec.ExitError](err)
	if !hasExited {
		return nil, clierror.New(clierror.Other, "cannot run the credential plugin: %v", err).
			WithHint("Install %s wherever Terraform plans or applies.", p.Command)
	}
	return nil, parsePluginError(p.Command, exit.ExitCode(), stderr.String())
}

// parsePluginError recovers the error that doks-auth printed, or quotes the stderr of another plugin.
func parsePluginError(command string, exitCode int, stderr string) error {
	_, report, isOwn := strings.Cut(strings.TrimSpace(stderr), "doks-auth: error: ")
	if !isOwn {
		return clierror.New(clierror.AccessDenied, "%s failed with exit code %d", command, exitCode).
			WithHint("%.2000s", strings.TrimSpace(stderr))
	}
	lines := strings.Split(report, "\ndoks-auth: hint: ")
	kind, _ := clierror.ParseExitCode(exitCode)
	return &clierror.Error{Kind: kind, Message: lines[0], Hints: lines[1:]}
}

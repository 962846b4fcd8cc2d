package generate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"doks-auth/internal/clierror"
	"doks-auth/internal/terraform/environment"
)

// cloudConnection holds the expressions that connect to a cluster of another cloud.
type cloudConnection struct {
	host, ca string
	login    map[string]string
}

func (o Options) isOtherCloud() bool {
	resourceType := o.getResourceType()
	return resourceType == environment.GKEType || resourceType == environment.AKSType ||
		o.Host != "" || o.CA != "" || len(o.Login) > 0
}

// getCloudConnection returns the resource type's defaults, overridden by Host, CA and Login.
func (o Options) getCloudConnection() cloudConnection {
	var connection cloudConnection
	cluster := cmp.Or(o.Cluster, o.Resource)
	switch o.getResourceType() {
	case environment.GKEType:
		// Without the flag, the plugin uses gcloud's account, which need not be the google provider's.
		connection = cloudConnection{
			host:  `"https://${` + cluster + `.endpoint}"`,
			ca:    "base64decode(" + cluster + ".master_auth[0].cluster_ca_certificate)",
			login: map[string]string{"exec": `["gke-gcloud-auth-plugin", "--use_application_default_credentials"]`},
		}
	case environment.AKSType:
		kubeconfig := cluster + ".kube_config[0]"
		connection = cloudConnection{
			host: kubeconfig + ".host",
			ca:   "base64decode(" + kubeconfig + ".cluster_ca_certificate)",
			login: map[string]string{
				"client_certificate": "base64decode(" + kubeconfig + ".client_certificate)",
				"client_key":         "base64decode(" + kubeconfig + ".client_key)",
			},
		}
	}
	connection.host = cmp.Or(o.Host, connection.host)
	connection.ca = cmp.Or(o.CA, connection.ca)
	if len(o.Login) > 0 {
		connection.login = map[string]string{}
	}
	for _, setting := range o.Login {
		key, expression, _ := strings.Cut(setting, "=")
		connection.login[strings.TrimSpace(key)] = strings.TrimSpace(expression)
	}
	return connection
}

func (o Options) listCloudSettings() []attribute {
	connection := o.getCloudConnection()
	settings := []attribute{{"host", connection.host}, {"cluster_ca_certificate", connection.ca}}
	for _, key := range slices.Sorted(maps.Keys(connection.login)) {
		settings = append(settings, attribute{key, connection.login[key]})
	}
	return settings
}

func (o Options) validateCloud() error {
	connection := o.getCloudConnection()
	login := connection.login
	switch {
	case o.formatCluster() == "" || connection.host == "" || connection.ca == "" || len(login) == 0:
		return clierror.New(clierror.InvalidInput,
			"a cluster of another cloud needs --host, --ca, --login, and --id or --resource").
			WithHint("for DigitalOcean, leave out the first three")
	case len(o.Source.Args())+len(o.LoginArgs) > 0 || o.Selector.Region != "":
		return clierror.New(clierror.InvalidInput, "a cluster of another cloud is not looked up at DigitalOcean").
			WithHint("leave out --region, --sso and the flags that name an API token")
	case (login["client_certificate"] == "") != (login["client_key"] == ""):
		return clierror.New(clierror.InvalidInput, "--login needs client_certificate and client_key together").
			WithHint("give --login once for each")
	}
	for key, expression := range login {
		if !slices.Contains([]string{"exec", "token", "client_certificate", "client_key"}, key) || expression == "" {
			return clierror.New(clierror.InvalidInput,
				"--login takes KEY=EXPRESSION, where KEY is exec, token, client_certificate or client_key").
				WithHint(`as in --login 'exec=["kubelogin", "get-token"]'`)
		}
		if err := validateExpression("--login "+key, expression); err != nil {
			return err
		}
	}
	return cmp.Or(validateExpression("--host", connection.host), validateExpression("--ca", connection.ca))
}

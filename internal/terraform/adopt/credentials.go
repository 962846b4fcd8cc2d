package adopt

import (
	"path/filepath"
	"strings"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/terraform/environment"
	"doks-auth/internal/terraform/generate"
)

// setCredentialOptions keeps the identity that the configuration uses today, unless the flags give another.
func (a *Adoption) setCredentialOptions(
	options *generate.Options, t target, blocks []*providerBlock, previous GeneratedFile,
) error {
	if t.cluster.block != nil && t.cluster.getType() != environment.DigitalOceanType {
		for _, b := range blocks {
			if len(b.connections) == 0 && b.arguments["host"].isSet() {
				return copyCloudConnection(options, t, b)
			}
		}
		return nil
	}
	if options.Host != "" || options.Source != (apitoken.Source{}) {
		return nil
	}
	in, key := a.root.module, "digitalocean"
	if t.cluster.block != nil {
		in, key = t.cluster.instance.module, t.cluster.block.getSelectedProvider()
	} else if previous.apiToken != "" {
		// The data source that selected the provider may have been deleted since.
		for _, b := range a.providerBlocks {
			if b.providerType == "digitalocean" && b.module.translateToken(b.key) == previous.apiToken {
				in, key = b.module, b.key
			}
		}
	}
	owner, _, provider := in.resolveProvider(key)
	if provider == nil {
		return nil
	}
	if provider.attributes["api_endpoint"].isSet() {
		a.addWarning("%s: doks-auth does not read api_endpoint; set DIGITALOCEAN_API_URL to the same URL",
			provider.formatPosition())
	}
	return setAPIToken(options, owner, provider.attributes["token"])
}

// setAPIToken passes on the token argument of the digitalocean provider, and never copies a literal token.
func setAPIToken(options *generate.Options, owner *module, token attribute) error {
	expression := owner.translateToRoot(token)
	if !token.isSet() || expression == `""` {
		return nil
	}
	definition := owner.dereference(token)
	hasLiteral := apitoken.Redact(expression) != expression
	isConstant := parseExpression(expression).getString() != ""
	switch {
	case hasLiteral && isConstant:
		options.Source.File = filepath.ToSlash(definition.file.path)
	case expression == "" || hasLiteral || isConstant:
		return newError("%s: the generated file cannot refer to this token of the digitalocean provider",
			formatPosition(token.expression.Range())).
			WithHint("name its source with --token-env, --token-file, --token-command or --context")
	default:
		options.APIToken = expression
	}
	return nil
}

// copyCloudConnection copies the arguments of b for which the generator's default would be another endpoint or
// identity. For a cluster in a remote module the generator has no defaults.
func copyCloudConnection(options *generate.Options, t target, b *providerBlock) error {
	var failure error
	translate := func(value attribute, flag string) string {
		expression := b.module.translateToRoot(value)
		isLiteralSecret := flag == "--login" && b.exec == nil && parseExpression(expression).getString() != ""
		if expression == "" || isLiteralSecret {
			failure = newError("%s: the generated file cannot refer to this argument of provider %s",
				formatPosition(value.expression.Range()), b.key).
				WithHint("pass %s with an expression of the root module", flag)
		}
		return expression
	}
	mentions := func(name string, texts ...string) bool {
		value := b.module.dereference(b.arguments[name])
		for _, text := range texts {
			if strings.Contains(value.getText(), text) {
				return true
			}
		}
		return false
	}
	hasNoDefaults := t.cluster.instance.module.isRemote
	if options.Host == "" && (hasNoDefaults || mentions("host", "private_", "dns_endpoint", "kube_admin_config")) {
		options.Host = translate(b.arguments["host"], "--host")
	}
	if ca := b.arguments["cluster_ca_certificate"]; options.CA == "" && ca.isSet() && options.Host != "" {
		options.CA = translate(ca, "--ca")
	}
	switch {
	case len(options.Login) > 0:
	case b.exec["env"].isSet():
		return newError("%s: the generated file cannot pass env to the exec plugin of provider %s",
			formatPosition(b.exec["env"].expression.Range()), b.key).
			WithHint("delete env, and set those variables in Terraform's environment")
	case b.exec["command"].isSet():
		command := "[" + translate(b.exec["command"], "--login") + "]"
		if args := b.exec["args"]; args.isSet() {
			command = "concat(" + command + ", " + translate(args, "--login") + ")"
		}
		options.Login = []string{"exec=" + command}
	case hasNoDefaults || mentions("client_key", "kube_admin_config"):
		for _, name := range []string{"token", "client_certificate", "client_key"} {
			if value := b.arguments[name]; value.isSet() {
				options.Login = append(options.Login, name+"="+translate(value, "--login"))
			}
		}
	}
	return failure
}

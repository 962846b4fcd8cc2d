package apitoken

import (
	"net"
	"net/url"
	"strings"

	"doks-auth/internal/clierror"
)

const (
	// APIURLVariable overrides the API's URL.
	APIURLVariable = "DIGITALOCEAN_API_URL"
	defaultAPIURL  = "https://api.digitalocean.com/"
)

func parseAPIURL(rawURL string) (string, error) {
	newError := func(cause string) error {
		return clierror.New(clierror.InvalidInput, "the API URL %s", cause).
			WithHint("correct or unset %s (or api-url in doctl's config); the default is %s",
				APIURLVariable, defaultAPIURL)
	}
	u, err := url.Parse(rawURL)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
		return "", newError("is not an https URL")
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return "", newError("holds more than a host and a path")
	case u.Scheme == "http" && u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback():
		return "", newError("uses plain http, which would expose the API token and is accepted for loopback only")
	}
	// doctl ignores the URL's path, so some users include the API version.
	return strings.TrimSuffix(strings.TrimRight(u.String(), "/"), "/v2") + "/", nil
}

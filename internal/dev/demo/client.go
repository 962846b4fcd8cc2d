package main

import (
	"encoding/json/v2"
	"fmt"
	"net/http"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// clientName is the program name under which the demo runs itself, as each kubectl command is a new process.
const clientName = "kubectl"

// runClient sends one request to the current context's server. Only doks-auth reads its arguments.
func runClient() error {
	config, err := clientcmd.BuildConfigFromFlags("", clientcmd.RecommendedHomeFile)
	if err != nil {
		return err
	}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	response, err := httpClient.Get(config.Host + "/version")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s responded %s", config.Host, response.Status)
	}
	var version struct{ Major, Minor string }
	if err := json.UnmarshalRead(response.Body, &version, json.MatchCaseInsensitiveNames(true)); err != nil {
		return err
	}
	fmt.Printf("reached Kubernetes v%s.%s at %s\n", version.Major, version.Minor, config.Host)
	return nil
}

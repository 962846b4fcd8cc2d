// Clusterprofile connects to a cluster as a ClusterProfile consumer does, and prints the list of its namespaces.
// It is a module of its own, as the library requires controller-runtime and another client-go.
//
// Usage: clusterprofile PROVIDER-FILE < CLUSTER-PROFILE-JSON
package main

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"os"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/cluster-inventory-api/apis/v1alpha2"
	"sigs.k8s.io/cluster-inventory-api/pkg/access"
)

func main() {
	if err := listNamespaces(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func listNamespaces(providerFile string) error {
	var profile v1alpha2.ClusterProfile
	if err := json.NewDecoder(os.Stdin).Decode(&profile); err != nil {
		return err
	}
	providers, err := access.NewFromFile(providerFile)
	if err != nil {
		return err
	}
	config, err := providers.BuildConfigFromCP(&profile)
	if err != nil {
		return err
	}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	response, err := client.Get(config.Host + "/api/v1/namespaces")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	_, err = io.Copy(os.Stdout, response.Body)
	return err
}

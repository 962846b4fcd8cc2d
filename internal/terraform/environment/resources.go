package environment

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// The resource types of the replacement guard, and of the clusters that it supports by default.
const (
	GuardType        = "doksauth_guard"
	DigitalOceanType = "digitalocean_kubernetes_cluster"
	GKEType          = "google_container_cluster"
	AKSType          = "azurerm_kubernetes_cluster"
)

// IsClusterType reports whether resourceType is the cluster of DigitalOcean, GKE or AKS.
func IsClusterType(resourceType string) bool {
	return resourceType == DigitalOceanType || resourceType == GKEType || resourceType == AKSType
}

// FormatCAID returns the ID of a cluster of another cloud. A replacement keeps that cloud's own ID, but not the CA.
func FormatCAID(pem string) string {
	digest := sha256.Sum256([]byte(strings.TrimSpace(pem)))
	return "ca-" + hex.EncodeToString(digest[:8])
}

// MatchesID reports whether a value that the user typed is the cluster ID.
func MatchesID(typed, id string) bool {
	return id != "" && strings.EqualFold(strings.TrimSpace(typed), id)
}

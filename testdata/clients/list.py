"""Prints the names of the ConfigMaps in the namespace default."""

from kubernetes import client, config

config.load_kube_config()
for item in client.CoreV1Api().list_namespaced_config_map("default").items:
    print(item.metadata.name)

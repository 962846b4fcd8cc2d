apiVersion: v1
kind: Config
clusters:
- name: do-nyc1-a
  cluster:
    server: $A2_URL
    certificate-authority-data: $A2_CA
contexts:
- name: do-nyc1-a
  context:
    cluster: do-nyc1-a
    user: do-nyc1-a-admin
users:
- name: do-nyc1-a-admin
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1
      command: /usr/bin/doks-auth
      args:
      - token
      - a
      - --region=nyc1
      - --token-env=DIGITALOCEAN_TOKEN
      - --ttl=8h0m0s
      - --saved-id=$A2
      - --saved-server=$A2_URL
      - --saved-account=0123456789ab
      - --saved-in=$WORK/old
      interactiveMode: Never
      provideClusterInfo: true
current-context: do-nyc1-a

apiVersion: v1
kind: Config
clusters:
- name: own
  cluster:
    server: $A_URL
    certificate-authority-data: $A_CA
- name: portable
  cluster:
    server: $A_URL
    certificate-authority-data: $A_CA
contexts:
- name: own
  context:
    cluster: own
    user: own
- name: portable
  context:
    cluster: portable
    user: portable
users:
- name: own
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1
      command: /usr/bin/doks-auth
      args:
      - token
      - a
      - --token-env=DIGITALOCEAN_TOKEN
      - --ttl=8h0m0s
      - --saved-id=$A
      - --saved-server=$A_URL
      - --saved-as=nyc1/a
      - --saved-alive=2020-01-02T03:04:05Z
      - --saved-team=6f757273
      - --saved-account=0123456789ab
      - --saved-in=$WORK/config
      env:
      - name: GOMAXPROCS
        value: "1"
      interactiveMode: Never
      provideClusterInfo: true
- name: portable
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1
      command: doks-auth
      args:
      - token
      - a
      - --saved-id=$A
      - --saved-server=$A_URL
      - --saved-as=nyc1/a
      - --saved-alive=2020-01-02T03:04:05Z
      - --saved-team=6f757273
      env:
      - name: GOMAXPROCS
        value: "1"
      interactiveMode: Never
      provideClusterInfo: true
current-context: own

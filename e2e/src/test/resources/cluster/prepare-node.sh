#!/bin/sh
# Gives a new node its network and its credentials. It runs inside the node's namespaces.
set -eu

# The kubelet wants no process at the top of the cgroup tree. These are pid 1 and its cat.
mkdir -p /sys/fs/cgroup/system
while read -r pid; do
  [ "$pid" = 0 ] || echo "$pid" >/sys/fs/cgroup/system/cgroup.procs
done </sys/fs/cgroup/cgroup.procs

# The node's address, and that of the service "kubernetes", which therefore needs no kube-proxy.
# The bridge has no port, and there is no default route.
ip link set lo up
ip link add node up type bridge
ip address add 10.200.0.1/32 dev node
ip address add 10.96.0.1/32 dev node

# One key serves the API, is its own authority, and signs the service accounts' tokens.
cd /opt/etc
openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=kubernetes \
  -addext subjectAltName=IP:10.96.0.1 -keyout server.key -out server.crt

kubeconfig() { # FILE USER GROUP
  token=$(openssl rand -hex 16)
  echo "$token,$2,$2,$3" >>tokens.csv
  umask 077
  cat >"$1" <<END
apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: "https://10.96.0.1:443", certificate-authority: $PWD/server.crt}}]
users: [{name: test, user: {token: "$token"}}]
END
}
kubeconfig admin.kubeconfig admin system:masters
kubeconfig kubelet.kubeconfig system:node:node-1 system:nodes

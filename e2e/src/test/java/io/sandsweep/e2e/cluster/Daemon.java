package io.sandsweep.e2e.cluster;

import java.util.List;

/** The processes of a {@link LocalNode}. Every address and path is inside its namespaces. */
enum Daemon {
  ETCD("etcd --data-dir=/run/etcd"),
  API_SERVER(
      """
      kube-apiserver --etcd-servers=http://127.0.0.1:2379
      --advertise-address=10.200.0.1 --secure-port=443 --service-cluster-ip-range=10.96.0.0/24
      --tls-cert-file=/opt/etc/server.crt --tls-private-key-file=/opt/etc/server.key
      --token-auth-file=/opt/etc/tokens.csv --authorization-mode=Node,RBAC
      --service-account-issuer=https://kubernetes.default.svc
      --service-account-key-file=/opt/etc/server.key
      --service-account-signing-key-file=/opt/etc/server.key
      --enable-admission-plugins=NodeRestriction --allow-privileged
      --kubelet-preferred-address-types=InternalIP"""),
  /** The tests' only way in, since they stay in the machine's network namespace. */
  API_PROXY("kubectl proxy --unix-socket=/opt/api.sock"),
  CONTROLLERS(
      """
      kube-controller-manager --kubeconfig=/opt/etc/admin.kubeconfig --leader-elect=false --secure-port=0
      --root-ca-file=/opt/etc/server.crt --service-account-private-key-file=/opt/etc/server.key
      --flex-volume-plugin-dir=/opt/flex-volumes --kube-api-qps=200 --kube-api-burst=200"""),
  SCHEDULER(
      "kube-scheduler --kubeconfig=/opt/etc/admin.kubeconfig --leader-elect=false --secure-port=0"),
  CONTAINERD("containerd --config=/opt/etc/containerd.toml"),
  KUBELET(
      """
      kubelet --config=/opt/etc/kubelet.yaml --kubeconfig=/opt/etc/kubelet.kubeconfig --v=2
      --node-ip=10.200.0.1 --container-runtime-endpoint=unix:///run/containerd/containerd.sock""");

  private final String commandLine;

  Daemon(String commandLine) {
    this.commandLine = commandLine;
  }

  List<String> command() {
    return List.of(commandLine.split("\\s+"));
  }
}

# The keys are the options of `sandsweep run --help`, without their dashes.

# Change to `clean` once the log shows that it would do what you expect.
mode: observe

listen: 127.0.0.1:9847

# On a Kubernetes node: credentials with the rights of the chart's ClusterRole.
# kubeconfig: /etc/sandsweep/kubeconfig

package io.sandsweep.orchestrator.kubernetes;

import static java.util.Objects.requireNonNullElse;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.FileStatus;
import io.sandsweep.linux.sys.IoTask;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.linux.thread.Host;
import io.sandsweep.orchestrator.OrchestratorOptions;
import io.sandsweep.orchestrator.kubernetes.api.ApiClient;
import io.sandsweep.orchestrator.kubernetes.api.ApiConnection;
import io.sandsweep.orchestrator.kubernetes.kubelet.PodLayout;
import io.sandsweep.orchestrator.kubernetes.probe.NodeProbe;
import io.sandsweep.orchestrator.kubernetes.release.VolumeRelease;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.desired.Orchestrator;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code --orchestrator kubernetes}. */
public final class KubernetesOptions implements OrchestratorOptions {
  /** Upstream, k0s and MicroK8s. The other distributions use the first. */
  private static final List<HostPath> USUAL_ROOTS =
      Stream.of(
              "/var/lib/kubelet",
              "/var/lib/k0s/kubelet",
              "/var/snap/microk8s/common/var/lib/kubelet")
          .map(HostPath::of)
          .toList();

  private static final HostPath USUAL_LOGS = HostPath.of("/var/log/pods");

  @Option(
      names = "--kubeconfig",
      paramLabel = "FILE",
      description =
          "The kubeconfig with which to reach the API. Default: $KUBECONFIG, or ~/.kube/config, or else the pod's service account.")
  private @Nullable Path kubeconfig;

  @Option(
      names = "--kubelet-root",
      paramLabel = "DIR",
      description =
          "The kubelet's --root-dir. Default: /var/lib/kubelet, or the directory of k0s or MicroK8s, whichever has pods.")
  private @Nullable HostPath kubeletRoot;

  @Option(
      names = "--pod-logs-dir",
      paramLabel = "DIR",
      description =
          "Where the kubelet keeps the pods' logs. sandsweep also reads the names of deleted pods from it. Default: /var/log/pods.")
  private @Nullable HostPath podLogs;

  @Option(
      names = "--hide-other-namespaces",
      description = "In a pod's events, do not name pods of other namespaces.")
  private boolean hideOtherNamespaces;

  @Option(
      names = "--node-condition",
      description = "Set the Node condition SandboxTeardownStuck while a pod's teardown is stuck.")
  private boolean nodeCondition;

  @Override
  public String name() {
    return Kubernetes.NAME;
  }

  @Override
  public Layout layout(HostPath cgroupRoot) {
    HostPath root =
        kubeletRoot != null
            ? kubeletRoot
            : likelyRoots().stream().findFirst().orElse(USUAL_ROOTS.get(0));
    return new PodLayout(root, requireNonNullElse(podLogs, USUAL_LOGS), cgroupRoot);
  }

  @Override
  public void check(Layout layout) throws IOException {
    List<HostPath> likely = kubeletRoot == null ? likelyRoots() : List.of(kubeletRoot);
    if (likely.isEmpty()) {
      throw new IOException("no kubelet root is among " + USUAL_ROOTS + "; set --kubelet-root");
    }
    if (likely.size() > 1) {
      throw new IOException(
          "there are pods under each of " + likely + "; choose with --kubelet-root");
    }
    OrchestratorOptions.requireDirectory("--kubelet-root", layout.home());
    OrchestratorOptions.requireDirectory("--kubelet-root", layout.home().resolve("pods"));
    if (podLogs != null) {
      OrchestratorOptions.requireDirectory("--pod-logs-dir", podLogs);
    }
  }

  /**
   * Those that have pods, or else the first that could. One is often a link or a bind of another.
   */
  private static List<HostPath> likelyRoots() {
    var populated = new LinkedHashMap<List<Long>, HostPath>();
    var empty = new ArrayList<HostPath>();
    for (HostPath root : USUAL_ROOTS) {
      try (Directory pods = Directory.at(root.resolve("pods"))) {
        if (pods.list().isEmpty()) {
          empty.add(root);
        } else {
          FileStatus status = pods.status();
          populated.putIfAbsent(List.of(status.device(), status.inode()), root);
        }
      } catch (SystemCallException absent) {
        // Not this distribution.
      }
    }
    return populated.isEmpty() ? empty.stream().limit(1).toList() : List.copyOf(populated.values());
  }

  @Override
  public Orchestrator connect(String nodeName, Layout layout) throws IOException {
    return new Kubernetes(
        new Kubernetes.Settings(nodeName, kubeconfig, hideOtherNamespaces, nodeCondition), layout);
  }

  /** For {@code doctor} and {@code bundle}. */
  public NodeProbe probe(String nodeName) throws IOException {
    var client = new ApiClient(ApiConnection.of(kubeconfig), Kubernetes.TIMEOUT);
    return new NodeProbe(client, nodeName, nodeCondition);
  }

  /** For {@code sandsweep release}. {@code surveyor} is called on a host thread. */
  public VolumeRelease release(String nodeName, Layout layout, Host host, IoTask<Survey> surveyor)
      throws IOException {
    var client = new ApiClient(ApiConnection.of(kubeconfig), Kubernetes.TIMEOUT);
    return new VolumeRelease(client, nodeName, layout, host, surveyor);
  }
}

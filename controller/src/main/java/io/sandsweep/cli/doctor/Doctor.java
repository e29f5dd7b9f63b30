package io.sandsweep.cli.doctor;

import io.sandsweep.cli.config.NodeOptions;
import io.sandsweep.linux.thread.Host;
import io.sandsweep.model.doctor.Check;
import io.sandsweep.model.doctor.ControllerHealth;
import io.sandsweep.orchestrator.OrchestratorOptions;
import io.sandsweep.orchestrator.kubernetes.KubernetesOptions;
import io.sandsweep.orchestrator.kubernetes.api.ApiFailure;
import io.sandsweep.orchestrator.kubernetes.probe.NodeProbe;
import io.sandsweep.orchestrator.kubernetes.probe.NodeProbe.RunningPod;
import io.sandsweep.orchestrator.kubernetes.probe.Permission;
import io.sandsweep.reconcile.observe.Surveyor;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.sandbox.desired.Orchestrator;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Checks one node, and changes nothing. A failed check stops only those that rest on it, so that
 * one run shows as much as it can.
 */
public final class Doctor {
  private static final String NAMESPACE = "host-namespace";
  private static final String DESIRED = "desired-state";
  private static final String RBAC = "rbac";

  private final NodeOptions options;
  private final OrchestratorOptions orchestrator;
  private final Host host;
  private final String node;

  /** A later and closer look replaces the first, in its place. */
  private final Map<String, Check> checks = new LinkedHashMap<>();

  public Doctor(NodeOptions options, Host host, String node) {
    this.options = options;
    this.orchestrator = options.chosenOrchestrator();
    this.host = host;
    this.node = node;
  }

  /** Those that must pass before the node can be looked at. */
  public static List<Check> ofThisProcess(NodeOptions options) {
    return List.of(
        HostChecks.kernel(System.getProperty("os.version")),
        HostChecks.privileges(options.hostNamespace != null));
  }

  public static Check cannotJoin(IOException failure) {
    return Check.failed(
        NAMESPACE,
        failure.getMessage(),
        "Set hostNamespace (--host-namespace) to auto, and give the pod hostPID: true.");
  }

  public List<Check> examine(@Nullable ControllerHealth controller) throws IOException {
    Layout layout = host.call(() -> orchestrator.layout(options.cgroupRoot));
    add(host.call(() -> HostChecks.stateDirectory(options.stateDir, layout.home())));
    add(host.call(() -> HostChecks.cgroupHierarchies(options.cgroupRoot)));
    Survey survey = survey(layout);
    add(
        survey == null
            ? Check.skipped(DESIRED, "the node's directories and mounts could not be read")
            : desiredState(layout, survey));
    String label = null;
    if (orchestrator instanceof KubernetesOptions kubernetes) {
      try {
        NodeProbe api = kubernetes.probe(node);
        add(permissions(api));
        pods(api.runningPods(), layout, survey);
        label = api.modeLabel();
      } catch (IOException | RuntimeException failure) {
        add(
            Check.failed(
                "api",
                "the API cannot be read, so the configured directories and the mode label were not checked: "
                    + ApiFailure.describe(failure),
                "If the rbac check has failed, fix that first. Otherwise check the node's name, the kubeconfig and the network path to the API."));
        return List.copyOf(checks.values());
      }
    }
    add(
        ControllerChecks.mode(
            controller == null ? options.mode.label() : controller.mode(), label, node));
    return List.copyOf(checks.values());
  }

  private @Nullable Survey survey(Layout layout) {
    String name = orchestrator instanceof KubernetesOptions ? PodChecks.KUBELET_ROOT : "root";
    try {
      Survey survey =
          host.call(
              () -> {
                orchestrator.check(layout);
                return new Surveyor(layout).survey();
              });
      add(Check.ok(name, layout.home().toString()));
      add(
          host.call(() -> layout.blindSpot(survey))
              .map(
                  why ->
                      Check.failed(
                          NAMESPACE,
                          why,
                          "Set hostNamespace (--host-namespace) to that process's /proc/PID/ns/mnt."))
              .orElse(
                  Check.ok(NAMESPACE, "sandsweep can see every mount of the node's workloads")));
      return survey;
    } catch (IOException failure) {
      add(
          Check.failed(
              name,
              failure.getMessage(),
              "Correct the option, or the path, that this error names."));
      return null;
    }
  }

  private Check desiredState(Layout layout, Survey first) {
    String fix =
        "Until this is fixed, sandsweep cleans nothing and reports nothing new. See SandsweepCannotKnow in the runbook.";
    try {
      Orchestrator connected = orchestrator.connect(node, layout);
      connected.prepare();
      return connected.read(first).about(first) instanceof Desired.Unknown unknown
          ? Check.failed(DESIRED, unknown.reason(), fix)
          : Check.ok(DESIRED, "sandsweep can tell what should run on this node");
    } catch (IOException failure) {
      return Check.failed(DESIRED, failure.getMessage(), fix);
    }
  }

  private static Check permissions(NodeProbe api) {
    String fix =
        "Add those permissions to the agent's ClusterRole, or upgrade the chart with rbac.create=true.";
    List<Permission> denied;
    try {
      denied = api.denied();
    } catch (IOException failure) {
      return Check.warning(
          RBAC,
          "the API does not say what is allowed: " + ApiFailure.describe(failure),
          "Compare the agent's ClusterRole with the chart's.");
    }
    if (denied.isEmpty()) {
      return Check.ok(RBAC, "the agent has every permission that the chart grants");
    }
    String detail =
        denied.stream()
            .map(Permission::toString)
            .collect(Collectors.joining(", ", "the agent may not ", ""));
    return denied.stream().anyMatch(Permission::required)
        ? Check.failed(RBAC, detail, fix)
        : Check.warning(RBAC, detail + ", so its findings have less detail", fix);
  }

  private void pods(List<RunningPod> running, Layout layout, @Nullable Survey survey)
      throws IOException {
    PodChecks pods =
        host.call(
            () -> new PodChecks(running, layout, survey == null ? List.of() : survey.sandboxes()));
    boolean hasHierarchy = !hasFailed(HostChecks.CGROUP_ROOT);
    if (survey != null) {
      add(pods.directories());
      if (hasHierarchy) {
        add(pods.cgroups(options.cgroupRoot));
      }
    } else if (hasHierarchy) {
      checks.computeIfPresent(
          PodChecks.KUBELET_ROOT,
          (name, check) -> Check.failed(name, check.detail(), pods.kubeletRootFix()));
      add(
          Check.skipped(
              HostChecks.CGROUP_ROOT, "the node's directories and mounts could not be read"));
    }
    add(pods.processes());
    add(host.call(pods::logs));
  }

  private boolean hasFailed(String name) {
    Check check = checks.get(name);
    return check != null && check.hasFailed();
  }

  private void add(Check check) {
    checks.put(check.name(), check);
  }
}

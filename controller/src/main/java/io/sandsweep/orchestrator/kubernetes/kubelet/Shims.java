package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.linux.proc.Stalls;
import io.sandsweep.linux.proc.Supervisor;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.model.Cause;
import io.sandsweep.model.ContainerCause;
import io.sandsweep.model.NodeCause;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Finds the shims that keep a pod from stopping, and those that have outlived their containers. A
 * shim is the parent of a container's first process, and the runtime stops the container through
 * it.
 *
 * @param pods the kubelet's directory of pods
 */
record Shims(Layout layout, Survey survey, HostPath pods, HostPath cgroupRoot) {
  /** As the kernel shows them, cut to 15 characters. */
  private static final Pattern NAMES = Pattern.compile("containerd-shim|conmon(rs)?");

  private static final String BUNDLE_OPTION = "-b";

  List<Symptom> symptoms(Set<String> ending) throws IOException {
    List<Supervisor> shims =
        Supervisor.named(NAMES).stream().filter(Supervisor::runsAsRoot).toList();
    // A finished pod is also "ending", for as long as it is listed, but has neither of these.
    Set<String> stopping =
        survey.sandboxes().stream()
            .filter(pod -> ending.contains(pod.id()))
            .filter(pod -> !pod.cgroups().isEmpty() || !survey.mountsOf(pod).isEmpty())
            .map(Sandbox::id)
            .collect(Collectors.toSet());
    Map<Supervisor, Supervisor.Launch> launches =
        Supervisor.launchesOf(shims.stream().filter(it -> it.children().isEmpty()).toList());
    var symptoms = new ArrayList<Symptom>();
    launches.forEach((shim, launch) -> leak(shim, launch).ifPresent(symptoms::add));
    if (!stopping.isEmpty()) {
      symptoms.addAll(stalled(shims, launches, stopping));
    }
    return symptoms;
  }

  private List<Symptom> stalled(
      List<Supervisor> shims, Map<Supervisor, Supervisor.Launch> launches, Set<String> stopping)
      throws IOException {
    var owners = new LinkedHashMap<Supervisor, String>();
    for (Supervisor shim : shims) {
      layout
          .ownerOf(shim.cgroups())
          .or(() -> Optional.ofNullable(launches.get(shim)).flatMap(it -> podOf(bundleOf(it))))
          .filter(stopping::contains)
          .ifPresent(pod -> owners.put(shim, pod));
    }
    var symptoms = new ArrayList<Symptom>();
    for (Stalls.Stall stall :
        new Stalls(survey.table(), Fd.realPath(cgroupRoot)).among(owners.keySet())) {
      String pod = owners.get(stall.supervisor());
      Cause cause =
          stall.isStopped() ? new ContainerCause.ShimStopped() : new ContainerCause.ShimHung();
      symptoms.add(
          Symptom.of(cause, pods.resolve(String.valueOf(pod)))
              .about(pod)
              .heldBy(List.of(stall.task())));
    }
    return symptoms;
  }

  /** For a shim that has no child. Unless its runtime is runc, it may well have a container. */
  private Optional<Symptom> leak(Supervisor shim, Supervisor.Launch launch) {
    var files = new RuntimeFiles(survey);
    HostPath bundle = bundleOf(launch);
    boolean hasNoBundle =
        launch.valueOf(BUNDLE_OPTION).isPresent()
            ? files.isRemoved(bundle)
            : launch.removedDirectory().isPresent();
    boolean isLeft =
        hasNoBundle
            || (launch.arguments().get(0).contains("containerd-shim-runc")
                // A root that is still mounted is reported itself, and is the runtime's to remove.
                && survey.table().at(bundle.resolve("rootfs")).isEmpty()
                && podOf(bundle).filter(pod -> files.isRemoved(pods.resolve(pod))).isPresent());
    return isLeft
        ? Optional.of(Symptom.of(new NodeCause.ShimLeft(), bundle).heldBy(shim.tasks()))
        : Optional.empty();
  }

  /** conmon is told its bundle, and containerd starts a shim in it. */
  private static HostPath bundleOf(Supervisor.Launch launch) {
    return launch
        .valueOf(BUNDLE_OPTION)
        .map(HostPath::ofOctets)
        .or(launch::removedDirectory)
        .orElse(launch.workingDirectory());
  }

  private Optional<String> podOf(HostPath bundle) {
    return new RuntimeFiles(survey).bundleIn(bundle).map(RuntimeFiles.Bundle::pod);
  }
}

package io.sandsweep.orchestrator.kubernetes.inquiry;

import io.sandsweep.linux.proc.Holder;
import io.sandsweep.model.Cause;
import io.sandsweep.model.ContainerCause;
import io.sandsweep.model.Place;
import io.sandsweep.model.Volume;
import io.sandsweep.model.VolumeCause;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.sandbox.desired.Inquiry;
import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * What the API has said about the pods in trouble. Pure. Every map is by a pod's uid.
 *
 * @param details of the late pods, and of the CSI drivers' pods
 */
record PodInquiry(
    Map<String, PodDetails> details,
    Map<String, Complaint> failedKills,
    Map<String, Complaint> failedMounts,
    HostPath podsDirectory)
    implements Inquiry {

  @Override
  public List<Symptom> explain(Desired.LateWorkload late) {
    PodDetails pod = details.get(late.id());
    Complaint complaint = failedKills.get(late.id());
    var symptoms = new ArrayList<Symptom>();
    if (complaint != null && complaint.isOnlyAboutTheSandbox()) {

      return List.of(
          Symptom.of(new ContainerCause.NetworkTeardownFails(complaint.quote()), late.root()));
    }
    if (complaint != null) {
      symptoms.add(
          Symptom.of(new ContainerCause.ContainerStopFails(complaint.quote()), late.root()));
    }
    List<Holder> tasks = late.tasks();
    if (pod != null && tasks != null) {

      pod.firstGracePeriod()
          .ifPresent(grace -> symptoms.addAll(hooks(pod, grace, tasks, late.root())));
    }
    return symptoms;
  }

  private static List<Symptom> hooks(
      PodDetails pod, Duration grace, List<Holder> tasks, HostPath root) {
    var symptoms = new ArrayList<Symptom>();
    for (PodDetails.Container container : pod.hooked()) {
      List<Holder> own =
          tasks.stream()
              .filter(
                  task ->
                      task.cgroups().stream()
                          .anyMatch(it -> it.toString().contains(container.id())))
              .toList();
      if (!container.id().isEmpty() && !own.isEmpty()) {
        symptoms.add(
            Symptom.of(new ContainerCause.PreStopHookRuns(container.name(), grace), root)
                .heldBy(own));
      }
    }
    return symptoms;
  }

  @Override
  public List<Symptom> symptoms() {
    var symptoms = new ArrayList<Symptom>();
    failedMounts.forEach(
        (uid, complaint) -> {
          HostPath root = podsDirectory.resolve(uid);
          Cause cause =
              complaint.isAboutAStaleMount()
                  ? new VolumeCause.StaleMount(complaint.quote())
                  : new VolumeCause.MountFails(complaint.quote());
          complaint
              .volume()
              .ifPresent(
                  name ->
                      symptoms.add(
                          Symptom.of(cause, Place.of(Volume.named(name), root)).about(uid)));
        });
    return symptoms;
  }

  /**
   * Most drivers name their directory after themselves. Others use a part of the name, such as
   * csi-hostpath for hostpath.csi.k8s.io, and that counts only if it leaves no doubt.
   */
  @Override
  public Optional<String> workloadOf(String driver) {
    String firstLabel = driver.replaceFirst("\\..*", "");
    return onlyPodWith(driver::equals)
        .or(
            () ->
                onlyPodWith(
                    directory ->
                        !firstLabel.equals("csi")
                            && directory.contains(firstLabel)
                            && !directory.contains(".")));
  }

  private Optional<String> onlyPodWith(Predicate<String> directory) {
    List<String> names =
        details.values().stream()
            .filter(pod -> pod.pluginDirectories().stream().anyMatch(directory))
            .map(PodDetails::name)
            .toList();
    return names.size() == 1 ? Optional.of(names.get(0)) : Optional.empty();
  }
}

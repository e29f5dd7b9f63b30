package io.sandsweep.orchestrator.kubernetes.inquiry;

import io.sandsweep.model.Subject;
import io.sandsweep.orchestrator.kubernetes.api.ApiClient;
import io.sandsweep.orchestrator.kubernetes.api.ApiList;
import io.sandsweep.orchestrator.kubernetes.api.ClockReading;
import io.sandsweep.orchestrator.kubernetes.api.ListedPods;
import io.sandsweep.sandbox.desired.Inquiry;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Makes each {@link PodInquiry}. Only one thread calls it. */
public final class PodInquirer {
  private final ApiClient client;
  private final ApiList pods;
  private final HostPath podsDirectory;
  private final KubeletEvents events;

  private Map<String, PodDetails> details = Map.of();
  private Set<String> askedAbout = Set.of();
  private ClockReading expires = ClockReading.now();

  /** {@code lookups} has a short timeout, and is for what a diagnosis can do without. */
  public PodInquirer(ApiClient client, ApiClient lookups, String nodeName, HostPath kubeletRoot) {
    this.client = client;
    pods = ApiList.of("api/v1", "pods", PodDetails.FIELDS).withFields("spec.nodeName=" + nodeName);
    podsDirectory = kubeletRoot.resolve("pods");
    events = KubeletEvents.through(lookups);
  }

  /** Fails only if the pods cannot be listed. The API may then be down, and nobody to blame. */
  public Inquiry inquire(Inquiry.Questions questions) throws IOException {
    Map<Subject, KubeletEvents.Digest> digests =
        events.of(
            Stream.concat(questions.notEnding().stream(), questions.notStarting().stream())
                .filter(it -> it.name().contains("/"))
                .distinct()
                .toList());
    Instant now = Instant.now();
    var failedKills = new HashMap<String, Complaint>();
    var failedMounts = new HashMap<String, Complaint>();
    digests.forEach(
        (pod, digest) -> {
          if (questions.notEnding().contains(pod)) {
            digest.failedKill(now).ifPresent(it -> failedKills.put(pod.id(), it));
          } else {
            digest.failedMount(now).ifPresent(it -> failedMounts.put(pod.id(), it));
          }
        });
    if (!questions.notEnding().isEmpty() || questions.aboutDrivers() || !failedMounts.isEmpty()) {
      readDetails(questions.notEnding().stream().map(Subject::id).collect(Collectors.toSet()));
    }
    return new PodInquiry(details, failedKills, failedMounts, podsDirectory);
  }

  private void readDetails(Set<String> late) throws IOException {
    if (askedAbout.containsAll(late) && !ClockReading.now().reached(expires)) {
      return;
    }
    var found = new HashMap<String, PodDetails>();
    pods.read(
        client,
        () ->
            json -> {
              PodDetails pod = PodDetails.of(json);
              if ((late.contains(pod.uid()) || !pod.pluginDirectories().isEmpty())
                  && found.size() < ListedPods.MAX_PODS) {
                found.put(pod.uid(), pod);
              }
            });
    details = found;
    askedAbout = late;
    expires = ClockReading.now().plus(KubeletEvents.REREAD);
  }
}

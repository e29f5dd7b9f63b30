package io.sandsweep.orchestrator.kubernetes;

import io.sandsweep.model.Volume;
import io.sandsweep.model.VolumeCause;
import io.sandsweep.model.text.VerdictText;
import io.sandsweep.model.text.VolumeMessages;
import io.sandsweep.orchestrator.kubernetes.api.NodeFacts;
import io.sandsweep.orchestrator.kubernetes.kubelet.PodFiles;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Part.Fate;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.sandbox.Verdict.Publication;
import io.sandsweep.sandbox.desired.Desired.Question;
import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What becomes of the files of a pod that is over, and when. Pure.
 *
 * @param mountedByAWantedPod volumes, as the Node's volumesInUse spells them
 */
record PodDisposal(NodeFacts node, Set<String> mountedByAWantedPod) {
  private static final Duration RETENTION = Duration.ofHours(1);

  /** {@code rebooted} says whether the node has rebooted since the pod last had a mount. */
  Verdict.Disposal of(Question question, boolean rebooted) {
    if (question.parts().stream().allMatch(part -> part.content() == null)) {
      return new Verdict.Disposal(
          question.parts(), RETENTION, pause(List.of()), Instant.EPOCH, List.of());
    }
    List<Publication> publications =
        question.parts().stream()
            .flatMap(part -> publication(part, question, rebooted).stream())
            .toList();
    var kept = new HashMap<Volume, String>();
    for (Publication published : publications) {
      if (published.kept() != null) {
        kept.put(published.volume(), VolumeMessages.whyKept(published.kept()));
      }
    }
    List<Part> parts =
        question.parts().stream().map(part -> keepIf(kept.get(part.volume()), part)).toList();
    return new Verdict.Disposal(parts, RETENTION, pause(publications), Instant.EPOCH, publications);
  }

  /**
   * The empty target stays with the record, since its absence would say that the driver is done.
   */
  private static Part keepIf(@Nullable String why, Part part) {
    boolean holdsData = part.fate() == Fate.RESCUE || part.fate() == Fate.QUARANTINE;
    return why == null || holdsData ? part : part.with(Fate.KEEP, why);
  }

  /** Empty unless the part is a volume's vol_data.json. */
  private Optional<Publication> publication(Part record, Question question, boolean rebooted) {
    Volume volume = record.volume();
    if (volume == null || record.content() == null) {
      return Optional.empty();
    }
    HostPath target = record.path().parent().resolve(PodFiles.CSI_TARGET);
    boolean confirmed = question.unpublished().contains(target);
    boolean removedByItsDriver =
        question.parts().stream()
            .noneMatch(
                part ->
                    part.path().equals(target) || part.path().equals(Part.replacementOf(target)));
    boolean settled = confirmed || rebooted || removedByItsDriver;
    return Optional.of(
        new Publication(
            volume,
            target,
            isRegistered(volume) && !confirmed,
            whyKept(volume, settled, question)));
  }

  /**
   * Without vol_data.json the kubelet cannot call the driver, and the volume stays attached.
   *
   * @param settled whether the driver has unpublished it, or a reboot has undone its mounts
   */
  private VolumeCause.@Nullable RecordKept whyKept(
      Volume volume, boolean settled, Question question) {
    String name = NodeFacts.uniqueName(volume);
    boolean isInUse = node.volumesInUse().contains(name);
    boolean mayGo =
        isInUse
            ? settled && mountedByAWantedPod.contains(name)
            : settled || question.named() || question.noRetention();
    return mayGo ? null : new VolumeCause.RecordKept(volume, isRegistered(volume), isInUse);
  }

  private boolean isRegistered(Volume volume) {
    return node.drivers().contains(volume.driver());
  }

  /**
   * The retention is also the kubelet's time to call the driver, so it counts only while it can. A
   * record that stays in any case needs no such pause.
   */
  private @Nullable String pause(List<Publication> publications) {
    if (!node.ready()) {
      return VerdictText.nodeIsNotReady();
    }
    for (Publication published : publications) {
      if (published.kept() == null && !isRegistered(published.volume())) {
        return VerdictText.driverIsNotRegistered(published.volume().driver());
      }
    }
    return null;
  }

  static Stream<Volume> volumesOf(List<Part> parts) {
    return parts.stream()
        .flatMap(part -> Stream.ofNullable(part.volume()))
        .filter(volume -> !volume.driver().isEmpty());
  }
}

package io.sandsweep.orchestrator.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.linux.mount.Tables;
import io.sandsweep.model.Cause;
import io.sandsweep.model.PodCause;
import io.sandsweep.model.Standing;
import io.sandsweep.model.Volume;
import io.sandsweep.orchestrator.kubernetes.api.NodeFacts;
import io.sandsweep.orchestrator.kubernetes.api.PodFacts;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Part.Fate;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.sandbox.desired.Inquiry;
import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PodVerdictsTest {
  private static final Instant NOW = Instant.parse("2026-01-01T12:00:00Z");
  private static final String DEAD = "00000000-0000-0000-0000-00000000dead";
  private static final String OTHER = "00000000-0000-0000-0000-000000000002";
  private static final Volume VOLUME = new Volume("pv", "driver", "handle");
  private static final NodeFacts NODE =
      new NodeFacts(
          "boot",
          NodeFacts.Health.READY,
          Set.of("driver"),
          Set.of("kubernetes.io/csi/driver^handle"),
          null);

  @ParameterizedTest
  @CsvSource({
    "false, Running, DELETE",
    "true, Running, KEEP", // The kubelet has yet to unpublish it.
    "false, Succeeded, KEEP" // Nobody who is wanted keeps the volume attached.
  })
  void volDataOfAVolumeInUseGoesOnlyOnceUnpublishedAndMountedByAWantedPod(
      boolean targetRemains, String othersPhase, Fate fate) {
    var parts = new ArrayList<Part>();
    if (targetRemains) {
      parts.add(new Part(HostPath.of("/pod/pv/mount"), Fate.PRUNE, "", VOLUME, null));
    }
    parts.add(new Part(HostPath.of("/pod/pv/vol_data.json"), Fate.DELETE, "", VOLUME, "{}"));

    var verdict = (Verdict.Over) judge(parts, List.of(VOLUME), pod(OTHER, othersPhase, null));

    assertThat(verdict.disposal().parts()).extracting(Part::fate).containsOnly(fate);
  }

  @Test
  void aDeletedPodIsWantedUntilItsGracePeriodRunsOut() {
    Instant soon = NOW.plusSeconds(1);

    assertThat(judge(List.of(), List.of(), pod(DEAD, "Running", soon)))
        .isInstanceOfSatisfying(
            Verdict.Wanted.class, wanted -> assertThat(wanted.until()).isEqualTo(soon));
    assertThat(judge(List.of(), List.of(), pod(DEAD, "Running", NOW)).standing())
        .isEqualTo(Standing.ENDING);
  }

  @ParameterizedTest
  @CsvSource({"ENDED, true, ENDING", "RUNNING, true, WANTED", "ENDED, false, WANTED"})
  void aDeletedPodIsOverOnceItsContainersHaveEnded(
      PodFacts.Containers containers, boolean deleted, Standing standing) {
    PodFacts pod = pod(DEAD, "Running", deleted ? NOW.plusSeconds(20) : null, containers);

    assertThat(judge(List.of(), List.of(), pod).standing()).isEqualTo(standing);
  }

  @Test
  void aClockThatIsBehindTheApisDoesNotStretchAGracePeriod() {
    Sandbox dead = sandbox(DEAD, List.of());
    Survey survey = Survey.of("boot", Tables.of("1 0 root:/ /"), List.of(dead), 0);
    PodFacts pod = pod(DEAD, "Running", NOW.plus(Duration.ofDays(1)));
    var known =
        (Desired.Known)
            PodVerdicts.of("node", NODE, List.of(pod), null, survey, key -> Optional.empty());

    Verdict first = known.judge(new Desired.Question(dead, List.of(), Map.of(), false, NOW));
    Verdict later =
        known.judge(
            new Desired.Question(dead, List.of(), first.facts(), false, NOW.plusSeconds(30)));

    assertThat(first.standing()).isEqualTo(Standing.WANTED);
    assertThat(later.standing()).isEqualTo(Standing.ENDING);
  }

  @Test
  void aTerminatingPodWithNothingLeftNamesTheVolumeThatIsStillAttached() {
    assertThat(causesGiven(List.of()))
        .contains(new PodCause.Unexplained(true, List.of("kubernetes.io/csi/driver^handle")));
    assertThat(causesGiven(List.of(VOLUME))).contains(new PodCause.Unexplained(true, List.of()));
  }

  private static List<Cause> causesGiven(List<Volume> mountedByTheOther) {
    return known(mountedByTheOther, pod(DEAD, "Running", NOW))
        .whyListed(Desired.LateWorkload.withNoTrace(DEAD, HostPath.of("/pods")), Inquiry.NONE)
        .stream()
        .map(Symptom::cause)
        .toList();
  }

  private static Verdict judge(List<Part> parts, List<Volume> mountedByTheOther, PodFacts listed) {
    return known(mountedByTheOther, listed)
        .judge(new Desired.Question(sandbox(DEAD, List.of()), parts, Map.of(), false, NOW));
  }

  private static Desired.Known known(List<Volume> mountedByTheOther, PodFacts listed) {
    Survey survey =
        Survey.of(
            "boot",
            Tables.of("1 0 root:/ /"),
            List.of(sandbox(DEAD, List.of()), sandbox(OTHER, mountedByTheOther)),
            0);
    return (Desired.Known)
        PodVerdicts.of("node", NODE, List.of(listed), null, survey, key -> Optional.empty());
  }

  private static Sandbox sandbox(String id, List<Volume> volumes) {
    return new Sandbox(id, id, List.of(HostPath.of("/pods/" + id)), List.of(), volumes, Map.of());
  }

  private static PodFacts pod(String uid, String phase, Instant deletion) {
    return pod(uid, phase, deletion, PodFacts.Containers.NOT_STARTED);
  }

  private static PodFacts pod(
      String uid, String phase, Instant deletion, PodFacts.Containers containers) {
    return new PodFacts(
        uid,
        "shop/db",
        null,
        phase,
        deletion,
        Duration.ofSeconds(30),
        containers,
        List.of(),
        true,
        Set.of());
  }
}

package io.sandsweep.orchestrator.nomad;

import static java.util.Objects.requireNonNull;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.model.text.UnknownText;
import io.sandsweep.model.text.VerdictText;
import io.sandsweep.orchestrator.FormerMounts;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Part.Fate;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.sandbox.desired.Desired;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The standing of each allocation on the node, given one answer from Nomad. Pure. */
final class AllocVerdicts implements Desired.Known {
  private static final Duration RETENTION = Duration.ofHours(24);
  private static final String NAME = "name";
  private static final String DISK = "disk";
  private static final String HALF_DELETED = "halfDeleted";

  private final Survey survey;
  private final Map<String, Allocation> byId = new HashMap<>();
  private final Map<String, Allocation> successors = new HashMap<>();

  private AllocVerdicts(List<Allocation> allocations, Survey survey) {
    this.survey = survey;
    for (Allocation allocation : allocations) {
      byId.put(allocation.id(), allocation);
      if (!allocation.isFinished()) {
        successors.put(allocation.previous(), allocation);
      }
    }
  }

  static Desired of(List<Allocation> allocations, Survey survey) {
    Set<String> running =
        allocations.stream()
            .filter(each -> each.status().equals("running") && each.isMeantToRun())
            .map(Allocation::id)
            .collect(Collectors.toSet());
    if (!running.isEmpty()
        && survey.sandboxes().stream()
            .noneMatch(each -> running.contains(each.id()) && AllocLayout.hasDirectory(each))) {
      return new Desired.Unknown(UnknownText.noAllocationIsHere());
    }
    return new AllocVerdicts(allocations, survey);
  }

  @Override
  public Verdict judge(Question question) {
    Sandbox sandbox = question.sandbox();
    Allocation listed = byId.get(sandbox.id());
    Allocation successor = successors.get(sandbox.id());
    Map<String, String> facts = facts(question, listed);
    String name = facts.getOrDefault(NAME, sandbox.name());

    if (listed == null && successor == null) {
      if (AllocLayout.isOnlyANamespace(sandbox) && !facts.containsKey(NAME) && !question.named()) {
        return new Verdict.Unknown(name, VerdictText.onlyANetworkNamespace(), facts, true);
      }
      return new Verdict.Over(
          name, VerdictText.notInNomad(), facts, false, false, disposal(question, facts));
    }
    if (isCollected(sandbox, listed)
        && (facts.containsKey(HALF_DELETED) || !survey.mountsOf(sandbox).isEmpty())) {
      // Remembered, so that its cgroups still go once the last mount has.
      facts.put(HALF_DELETED, "");
      boolean running = listed != null && !listed.isFinished();
      return new Verdict.Over(
          name, VerdictText.halfDeleted(), facts, true, running, disposal(question, facts));
    }
    if (listed == null) {
      String reason = VerdictText.diskMayMigrate(requireNonNull(successor).name());
      return new Verdict.Wanted(name, reason, facts, null);
    }
    String reason = VerdictText.allocationStatus(listed.status(), listed.isFinished());
    return new Verdict.Wanted(name, reason, facts, null);
  }

  @Override
  public List<Symptom> symptoms() {
    return survey.sandboxes().stream().flatMap(sandbox -> symptomsOf(sandbox).stream()).toList();
  }

  private List<Symptom> symptomsOf(Sandbox sandbox) {
    Allocation listed = byId.get(sandbox.id());
    if (isCollected(sandbox, listed)) {
      return CollectorRisk.lossesOf(survey, sandbox);
    }
    // Nomad collects only what it knows of, and never scans the disk for the rest.
    return listed != null || successors.containsKey(sandbox.id())
        ? CollectorRisk.of(survey, sandbox)
        : List.of();
  }

  private static boolean isCollected(Sandbox sandbox, @Nullable Allocation listed) {
    return (listed == null || !listed.isMeantToRun()) && !AllocLayout.isWhole(sandbox);
  }

  private Map<String, String> facts(Question question, @Nullable Allocation listed) {
    var facts = new HashMap<>(question.remembered());
    if (listed != null) {
      facts.put(NAME, listed.name());
      facts.put(DISK, listed.disk().name());
    }
    FormerMounts.remember(
        facts,
        survey.mountsOf(question.sandbox()).stream()
            .filter(mount -> !AllocLogs.isBoundBy(mount, question.sandbox().id()))
            .map(Mount::point)
            .filter(point -> !AllocFiles.holdsSecrets(point))
            .toList());
    return facts;
  }

  private static Verdict.Disposal disposal(Question question, Map<String, String> facts) {
    boolean ephemeral = Allocation.Disk.EPHEMERAL.name().equals(facts.get(DISK));
    List<Part> parts =
        question.parts().stream()
            .map(
                part ->
                    ephemeral && AllocFiles.mayBeSticky(part, question.sandbox().id())
                        ? part.with(Fate.DELETE, "a disk that was not sticky")
                        : part)
            .map(part -> FormerMounts.guard(part, facts))
            .toList();
    return new Verdict.Disposal(parts, RETENTION, null, Instant.EPOCH);
  }
}

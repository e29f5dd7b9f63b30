package io.sandsweep.orchestrator.mesos;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.model.text.VerdictText;
import io.sandsweep.orchestrator.FormerMounts;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.sandbox.desired.Desired;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The standing of each run on the node, given one answer from the agent. Pure. */
record RunVerdicts(AgentState state, Survey survey, List<Symptom> ofVolumes)
    implements Desired.Known {
  private static final String ENDED = "ended";

  RunVerdicts(AgentState state, Survey survey) {
    this(state, survey, List.of());
  }

  @Override
  public Verdict judge(Question question) {
    Sandbox run = question.sandbox();
    var facts = new HashMap<>(question.remembered());
    FormerMounts.remember(facts, survey.mountsOf(run).stream().map(Mount::point).toList());
    String executor = state.running().get(run.id());
    if (executor != null) {
      facts.remove(ENDED);
      return new Verdict.Wanted(executor, VerdictText.executorRuns(), facts, null);
    }
    if (run.evidence().containsKey(RunLayout.STANDALONE)) {
      return new Verdict.Unknown(run.name(), VerdictText.standaloneContainer(), facts);
    }
    Optional<String> end =
        evidenceOfItsEnd(run).or(() -> Optional.ofNullable(question.remembered().get(ENDED)));
    if (end.isEmpty()) {
      return new Verdict.Unknown(run.name(), VerdictText.omittedByTheAgent(), facts);
    }
    // Remembered, because the files that show the end can be removed while a cgroup is still left.
    facts.put(ENDED, end.get());
    List<Part> parts =
        question.parts().stream().map(part -> FormerMounts.guard(part, facts)).toList();
    String modified = run.evidence().get(RunLayout.MODIFIED);
    Instant lastChange =
        modified == null ? question.now() : Instant.ofEpochSecond(Long.parseLong(modified));
    // A task, or a clock that was ahead, can date a file in the future. Then only the retention
    // counts.
    Instant notBefore =
        lastChange.isAfter(question.now()) ? Instant.EPOCH : lastChange.plus(state.gcDelay());
    return new Verdict.Over(
        state.completed().getOrDefault(run.id(), run.name()),
        end.get(),
        facts,
        false,
        false,
        new Verdict.Disposal(parts, state.gcDelay(), null, notBefore),
        Set.of(),
        new CollectorRisk(state, survey).endangered(run));
  }

  @Override
  public List<Symptom> symptoms() {
    var risk = new CollectorRisk(state, survey);
    return Stream.concat(
            survey.sandboxes().stream()
                .filter(this::hasEnded)
                .flatMap(run -> risk.symptoms(run).stream()),
            ofVolumes.stream())
        .toList();
  }

  /** By what the agent and the disk show now. */
  boolean hasEnded(Sandbox run) {
    return !state.running().containsKey(run.id()) && evidenceOfItsEnd(run).isPresent();
  }

  private Optional<String> evidenceOfItsEnd(Sandbox run) {
    Map<String, String> evidence = run.evidence();
    if (state.completed().containsKey(run.id())) {
      return Optional.of(VerdictText.executorCompleted());
    }
    if (evidence.containsKey(RunLayout.SENTINEL)) {
      return Optional.of(VerdictText.sentinelWritten());
    }
    String agent = evidence.getOrDefault(RunLayout.AGENT, state.id());
    return agent.equals(state.id())
        ? Optional.empty()
        : Optional.of(VerdictText.earlierAgent(agent));
  }
}

package io.sandsweep.sandbox.desired;

import io.sandsweep.linux.proc.Holder;
import io.sandsweep.model.Mode;
import io.sandsweep.model.Subject;
import io.sandsweep.model.Volume;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Obstacles;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.util.HostPath;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the orchestrator wants on this node. Immutable and pure. */
public sealed interface Desired {

  /** What an orchestrator said at one time. It can be held against any later survey. */
  interface Snapshot {
    /** Unknown unless the answer is about the very node that was surveyed. */
    Desired about(Survey survey);
  }

  /** Every sandbox is unknown, and nothing may be done. */
  record Unknown(String reason) implements Desired, Snapshot {
    @Override
    public Desired about(Survey survey) {
      return this;
    }
  }

  non-sealed interface Known extends Desired {
    Verdict judge(Question question);

    /** Whether a workload that is still being set up could account for this. */
    default boolean mayBeStarting(Symptom symptom) {
      return false;
    }

    /** What looks wrong on the surveyed node, where it takes the orchestrator's answer to tell. */
    default List<Symptom> symptoms() {
      return List.of();
    }

    /** The workloads that are deleted and still listed, whether or not they are on the node. */
    default List<Deletion> deletions() {
      return List.of();
    }

    /** Every reason that there may be for it to be listed still. */
    default List<Symptom> whyListed(LateWorkload workload, Inquiry inquiry) {
      return List.of();
    }

    /** The workloads that have been given to this node, and have not started yet. */
    default List<Subject> starting() {
      return List.of();
    }

    /** Whether a running workload's owner has said that it knows of this hazard of its own. */
    default boolean isAcknowledged(Symptom symptom) {
      return false;
    }

    /** The volumes that the orchestrator counts as in use on this node. */
    default List<Volume> attachedVolumes() {
      return List.of();
    }

    /** A mode set for this node in the orchestrator, which overrides the controller's own. */
    default Optional<Mode> mode() {
      return Optional.empty();
    }

    /** Workloads that are listed as ending and have left nothing on the node, for {@code scan}. */
    default List<Sandbox> traceless(Instant now) {
      return List.of();
    }
  }

  /**
   * All that a verdict may depend on.
   *
   * @param parts from {@link Layout#examine}; empty when only the standing is asked for
   * @param remembered the {@link Verdict#facts} of its last verdict
   * @param named whether an operator has named it to {@code clean}
   * @param noRetention whether an operator has set a retention of zero
   * @param unpublished the mount points whose driver has confirmed that it has unpublished them
   */
  record Question(
      Sandbox sandbox,
      List<Part> parts,
      Map<String, String> remembered,
      boolean named,
      Instant now,
      boolean noRetention,
      Set<HostPath> unpublished) {
    public Question(
        Sandbox sandbox,
        List<Part> parts,
        Map<String, String> remembered,
        boolean named,
        Instant now) {
      this(sandbox, parts, remembered, named, now, false, Set.of());
    }
  }

  /**
   * What the node shows of a listed workload whose teardown is late.
   *
   * @param root its directory
   * @param parts from {@link Layout#examine}
   * @param tasks null if it has not been inspected
   */
  record LateWorkload(
      String id,
      HostPath root,
      List<Part> parts,
      @Nullable List<Holder> tasks,
      Obstacles obstacles) {
    public static LateWorkload withNoTrace(String id, HostPath home) {
      return new LateWorkload(id, home, List.of(), List.of(), Obstacles.NONE);
    }
  }
}

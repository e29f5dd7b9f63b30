package io.sandsweep.reconcile.findings;

import io.sandsweep.model.Action;
import io.sandsweep.model.Cause;
import io.sandsweep.model.ContainerCause;
import io.sandsweep.model.DataCause;
import io.sandsweep.model.Diagnosis;
import io.sandsweep.model.Finding;
import io.sandsweep.model.PodCause;
import io.sandsweep.model.TeardownCause;
import io.sandsweep.model.VolumeCause;
import io.sandsweep.sandbox.status.Forecast;
import io.sandsweep.util.HostPath;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Tells whether the steps that {@code clean} would take free a stuck sandbox. Pure. */
final class Cures {
  /** The step that ends each cause. Only somebody else can end any other. */
  private static final Map<Class<? extends Cause>, Set<Action>> CURED_BY =
      Map.ofEntries(
          Map.entry(
              TeardownCause.HeldMount.class,
              Set.of(Action.UNMOUNT, Action.DETACH_TMPFS, Action.LAZY)),
          Map.entry(TeardownCause.MountLeft.class, Set.of(Action.UNMOUNT)),
          Map.entry(TeardownCause.MountInVolume.class, Set.of(Action.UNMOUNT)),
          Map.entry(TeardownCause.CgroupLeft.class, Set.of(Action.REMOVE_CGROUP)),
          Map.entry(DataCause.ForeignMount.class, Set.of(Action.UNMOUNT)),
          Map.entry(DataCause.DeletedThrough.class, Set.of(Action.UNMOUNT)),
          Map.entry(DataCause.StrandedFiles.class, Set.of(Action.QUARANTINE)),
          Map.entry(PodCause.RecordLost.class, Set.of(Action.RESTORE_RECORD)),
          Map.entry(VolumeCause.RecordKept.class, Set.of(Action.UNPUBLISH)),
          Map.entry(ContainerCause.ProcessesStillRun.class, Set.of(Action.KILL)));

  private static final Set<Action> WORK_ON_A_HELD_MOUNT =
      Set.of(Action.DETACH_TMPFS, Action.DETACH_LOOP, Action.LAZY);

  private Cures() {}

  /** The cause that would be left after {@code steps}; empty if they would free the sandbox. */
  static Optional<Cause> remaining(Finding finding, List<Forecast.Previewed> steps) {
    Set<Action> planned =
        steps.stream().map(Forecast.Previewed::action).collect(Collectors.toSet());
    Set<HostPath> stillHeld = new HashSet<>();
    steps.stream().filter(it -> it.heldBy() != null).forEach(it -> stillHeld.add(it.path()));
    steps.stream()
        .filter(it -> WORK_ON_A_HELD_MOUNT.contains(it.action()))
        .forEach(it -> stillHeld.removeIf(path -> path.isWithin(it.path())));
    return finding
        .diagnoses()
        .map(Diagnosis::cause)
        .filter(
            cause ->
                Collections.disjoint(planned, CURED_BY.getOrDefault(cause.getClass(), Set.of())))
        .findFirst()
        .or(
            () ->
                stillHeld.isEmpty()
                    ? Optional.empty()
                    : Optional.of(new TeardownCause.HeldMount()));
  }
}

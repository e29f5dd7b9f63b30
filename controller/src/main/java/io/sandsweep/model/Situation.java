package io.sandsweep.model;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a cause's remedies depend on.
 *
 * @param subject null if it is about the node
 * @param driverPod the pod on this node of the volume's CSI driver, if that is known
 */
public record Situation(
    @Nullable Subject subject,
    Place place,
    List<TracedHolder> holders,
    Mode mode,
    @Nullable String driverPod) {
  private static final int REMEDIES_GIVEN = 2;

  List<Remedy> releaseHolders() {
    return holders.stream().map(Remedy::against).distinct().limit(REMEDIES_GIVEN).toList();
  }

  List<Integer> pids() {
    return holders.stream().map(TracedHolder::pid).toList();
  }

  List<Remedy> killHolders() {
    return holders.isEmpty() ? List.of() : List.of(new Remedy.KillProcesses(pids()));
  }

  /** Tears the sandbox down by hand, whatever the node's mode. */
  List<Remedy> clean(String... flags) {
    return subject == null ? List.of() : List.of(new Remedy.Clean(subject, List.of(flags)));
  }

  /** The same, past a {@link Guard}. */
  List<Remedy> cleanPastAGuard() {
    return subject == null ? List.of() : List.of(new Remedy.Clean(subject, List.of(), true));
  }

  /** In mode clean, sandsweep does that by itself. */
  List<Remedy> cleanIfObserving() {
    return mode == Mode.OBSERVE ? clean() : List.of();
  }

  List<Remedy> readDriverLog() {
    return place
        .driver()
        .<Remedy>map(driver -> new Remedy.ReadDriverLog(driver, driverPod))
        .stream()
        .toList();
  }

  static List<Remedy> inOrder(List<Remedy> first, List<Remedy> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }
}

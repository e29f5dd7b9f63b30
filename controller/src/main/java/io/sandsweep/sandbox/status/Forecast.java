package io.sandsweep.sandbox.status;

import io.sandsweep.model.Action;
import io.sandsweep.model.Cause;
import io.sandsweep.model.Subject;
import io.sandsweep.model.TracedHolder;
import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What {@code clean} would do on a node that only observes, and who is in a teardown's way in any
 * mode. It is immutable, and is worked out on the thread that reads it.
 */
public interface Forecast {

  /** A sandbox's steps come together, in the order in which they would be taken. */
  Stream<Previewed> steps();

  /** One for each sandbox that is stuck now, as if its node observed. */
  Stream<Stuck> stuck();

  /** The sandboxes of which it cannot be said just now whether they have steps or holders. */
  Set<String> undecided();

  Stream<Held> held();

  /**
   * A key for each mount or sandbox at which a teardown has met a holder. Unlike the rest, it costs
   * nothing.
   */
  Set<String> heldPlaces();

  /**
   * The sandboxes that are ending now with files at risk, which sandsweep does not protect or has
   * failed to. This too costs nothing.
   */
  Set<String> unprotected();

  /**
   * One step that {@code clean} would take.
   *
   * @param retention how long it waits once nothing else is in its way
   * @param waitsFor what is in its way, other than time
   * @param heldBy who would make it fail
   * @param files the trees that it deletes, moves or protects, each below {@code root}
   */
  record Previewed(
      Subject subject,
      Action action,
      HostPath path,
      String reason,
      Instant notBefore,
      Duration retention,
      @Nullable String waitsFor,
      @Nullable String heldBy,
      HostPath root,
      List<HostPath> files) {}

  /**
   * What {@code clean} would do for a stuck sandbox.
   *
   * @param remaining the cause that would keep it stuck; null if it would be freed
   */
  record Stuck(Subject subject, @Nullable Cause remaining) {}

  /**
   * One holder of something that should have gone.
   *
   * @param subject null if that belongs to no sandbox
   * @param path what is held, as the host spells it
   */
  record Held(@Nullable Subject subject, HostPath path, TracedHolder by) {}
}

package io.sandsweep.model.records;

import io.sandsweep.model.Workload;
import java.time.Instant;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One workload's hold on one teardown.
 *
 * @param id the held sandbox's; for a mount that belongs to none, its path
 * @param source tells this holder from the sandbox's others, before its workload is known
 * @param holder the process that was first seen to hold it, and how
 * @param ended null while it lasts
 */
public record Hold(
    String id,
    String name,
    String source,
    String holder,
    Cause cause,
    Instant since,
    @Nullable Instant ended) {

  public Hold {
    Stream.of(id, name, source, holder, cause, since).forEach(Objects::requireNonNull);
  }

  /**
   * Whom to change, and how.
   *
   * @param volume null unless it holds through a mount that its manifest asks for
   */
  public record Cause(Workload workload, @Nullable HostVolume volume, String change) {
    public Cause {
      Stream.of(workload, change).forEach(Objects::requireNonNull);
    }
  }

  public record Key(String id, String source) {}

  public Key key() {
    return new Key(id, source);
  }

  public Hold blaming(Workload workload) {
    var other = new Cause(workload, cause.volume, cause.change);
    return new Hold(id, name, source, holder, other, since, ended);
  }

  public Hold endedAt(Instant time) {
    return new Hold(id, name, source, holder, cause, since, time);
  }
}

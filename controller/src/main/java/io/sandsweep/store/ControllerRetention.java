package io.sandsweep.store;

import io.sandsweep.linux.sys.Directory;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The retention of the controller that last ran here, so that no command shortens it by accident.
 */
public final class ControllerRetention {
  private static final StoredList<Duration> FILE = StoredList.of("retention", Duration.class);

  private ControllerRetention() {}

  /** Empty if that controller had the default, or none has run. */
  public static Optional<Duration> read(Directory state) throws IOException {
    return FILE.read(state).stream().findFirst();
  }

  /** For the holder of the lock. It also replaces a damaged file. */
  public static void save(Directory state, @Nullable Duration retention) throws IOException {
    FILE.format().requireKnownVersion(state, FILE.file());
    FILE.format().replace(state, FILE.file(), Stream.ofNullable(retention).toList());
  }
}

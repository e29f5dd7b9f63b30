package io.sandsweep.store;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * The options that led the controller that last ran here to Nomad or Mesos. A command in a shell
 * has neither its job's variables nor its service's.
 */
public final class ControllerOptions {
  private static final StoredList<Option> LIST = StoredList.of("orchestrator", Option.class);

  public static final HostPath FILE = LIST.file();

  /** {@code name} has its dashes. */
  public record Option(String name, String value) {
    public Option {
      Stream.of(name, value).forEach(Objects::requireNonNull);
    }
  }

  private ControllerOptions() {}

  /** They say where to delete, so none count that another user could have written. */
  public static List<Option> read(Directory state) throws IOException {
    return state.status().isOursAlone() ? LIST.read(state) : List.of();
  }

  /** For the holder of the lock. It also replaces a damaged file. */
  public static void save(Directory state, List<Option> options) throws IOException {
    if (!options.isEmpty() || state.list().stream().anyMatch(it -> it.name().equals(FILE))) {
      LIST.format().requireKnownVersion(state, FILE);
      LIST.format().replace(state, FILE, options);
    }
  }
}

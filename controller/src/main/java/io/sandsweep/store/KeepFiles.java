package io.sandsweep.store;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The second copy of each {@link KeepMark}: an empty file in the orchestrator's own directory. It
 * has no content that could be damaged, needs no disk block, and is found whatever happens to the
 * state directory.
 */
public record KeepFiles(HostPath home) {
  private static final String PREFIX = "sandsweep-keep-";

  public List<KeepMark> read() throws IOException {
    var marks = new ArrayList<KeepMark>();
    try (Directory directory = Directory.at(home)) {
      for (Directory.Entry entry : directory.list()) {
        String name = entry.name().toString();
        if (name.startsWith(PREFIX)) {
          markIn(directory, entry.name()).ifPresent(marks::add);
        }
      }
    } catch (SystemCallException failure) {
      if (!failure.is(Errno.ENOENT)) {
        throw failure;
      }
    }
    return marks;
  }

  /** Empty if it was undone since the listing. */
  private static Optional<KeepMark> markIn(Directory directory, HostPath name)
      throws SystemCallException {
    try {
      Instant since = Instant.ofEpochSecond(directory.statusOf(name).modifiedEpochSecond());
      return Optional.of(new KeepMark(name.toString().substring(PREFIX.length()), since));
    } catch (SystemCallException failure) {
      if (failure.is(Errno.ENOENT)) {
        return Optional.empty();
      }
      throw failure;
    }
  }

  public void add(String id) throws IOException {
    try (Directory directory = Directory.at(home)) {
      directory.appendTo(nameOf(id)).close();
      directory.sync();
    }
  }

  void remove(String id) throws IOException {
    if (read().stream().anyMatch(mark -> mark.id().equals(id))) {
      try (Directory directory = Directory.at(home)) {
        directory.unlink(nameOf(id));
        directory.sync();
      }
    }
  }

  private static HostPath nameOf(String id) {
    return HostPath.parse(PREFIX + id);
  }
}

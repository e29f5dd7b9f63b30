package io.sandsweep.store;

import static java.util.Objects.requireNonNull;

import io.sandsweep.util.HostPath;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The record of one sandbox's kept logs. Immutable.
 *
 * @param files each stream's in the order in which they were written
 */
public record KeptLog(String id, String name, List<File> files) {
  public KeptLog {
    Stream.of(id, name).forEach(Objects::requireNonNull);
    files = List.copyOf(files);
  }

  /**
   * One hard link, named for its inode.
   *
   * @param deleted when the orchestrator's own name for it was seen gone; till then it is free
   */
  public record File(long inode, String stream, @Nullable Instant deleted) {
    public File {
      requireNonNull(stream);
    }

    HostPath link() {
      return HostPath.of(Long.toUnsignedString(inode));
    }
  }

  /** When the last of its files was deleted; empty while the orchestrator still has one. */
  public Optional<Instant> deleted() {
    return files.stream().anyMatch(file -> file.deleted == null)
        ? Optional.empty()
        : files.stream().flatMap(file -> Stream.ofNullable(file.deleted)).max(Instant::compareTo);
  }

  public List<String> streams() {
    return files.stream().map(File::stream).distinct().toList();
  }

  KeptLog with(List<File> others) {
    return new KeptLog(id, name, others);
  }
}

package io.sandsweep.store;

import static java.util.Objects.requireNonNull;

import io.sandsweep.util.HostPath;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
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

    File deletedAt(@Nullable Instant time) {
      return new File(inode, stream, time);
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

  /** The deleted files that a later file of their stream has outlived, as after a rotation. */
  Set<File> rotatedOut() {
    var goingOn = new HashSet<String>();
    var rotated = new HashSet<File>();
    for (int i = files.size() - 1; i >= 0; i--) {
      File file = files.get(i);
      if (file.deleted == null) {
        goingOn.add(file.stream);
      } else if (goingOn.contains(file.stream)) {
        rotated.add(file);
      }
    }
    return rotated;
  }

  KeptLog without(Set<File> others) {
    return with(files.stream().filter(file -> !others.contains(file)).toList());
  }

  KeptLog with(List<File> others) {
    return new KeptLog(id, name, others);
  }
}

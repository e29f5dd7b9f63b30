package io.sandsweep.store;

import io.sandsweep.linux.sys.Directory;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * A mount that was detached lazily, and has not been seen released. No table shows it any more, so
 * this is written before the detach.
 *
 * @param id its sandbox's
 * @param sysfsEntry the inode that stands for its filesystem in sysfs; 0 for none
 * @param mountIds its own, its children's and those of their copies; they mean nothing after a boot
 */
public record Detached(
    String id,
    String name,
    String bootId,
    String path,
    String type,
    String device,
    long sysfsEntry,
    List<Integer> mountIds) {
  private static final StoredList<Detached> REGISTER = StoredList.of("detached", Detached.class);

  private static final long RESERVE_BYTES = 64 << 10;

  public Detached {
    Stream.of(id, name, bootId, path, type, device).forEach(Objects::requireNonNull);
    mountIds = List.copyOf(mountIds);
    if (!device.matches("\\d{1,9}:\\d{1,9}")) {
      throw new IllegalArgumentException("not a device number");
    }
  }

  static List<Detached> read(Directory state) throws IOException {
    return REGISTER.read(state);
  }

  public void add(Directory state) throws IOException {
    REGISTER.change(
        state,
        all -> {
          all.removeIf(other -> other.equals(this) || !other.bootId.equals(bootId));
          all.add(this);
        });
    prepare(state);
  }

  public static void remove(Directory state, Collection<Detached> released) throws IOException {
    REGISTER.change(state, all -> all.removeAll(released));
    prepare(state);
  }

  /** Sets room aside for the next change, while the disk still has some. */
  static void prepare(Directory state) {
    JsonLines.reserve(state, REGISTER.file(), RESERVE_BYTES);
  }
}

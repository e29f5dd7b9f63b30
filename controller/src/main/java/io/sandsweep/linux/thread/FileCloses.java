package io.sandsweep.linux.thread;

import io.sandsweep.linux.proc.Holder;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.Libc;
import io.sandsweep.linux.sys.Sys;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Has inotify say when anybody closes a file that a holder has open. Its watches keep no mount
 * busy. Adding one asks the filesystem for permission, so only local ones are watched. Not
 * thread-safe.
 */
final class FileCloses {
  private static final int IN_CLOSE = 0x18;

  private static final int BUFFER_BYTES = 4096;
  private static final int MAX_READS = 16;

  /** Root shares {@code fs.inotify.max_user_watches} with the kubelet, and it can be 8,192. */
  private static final int MAX_WATCHES = 512;

  private final Fd events;

  /** The kernel gives two watches of one file the same number. */
  private final Map<Integer, Integer> usersByWatch = new HashMap<>();

  private FileCloses(Fd events) {
    this.events = events;
  }

  /** Empty where root has used up {@code fs.inotify.max_user_instances}. */
  static Optional<FileCloses> open() {
    int number = Libc.INSTANCE.inotify_init1(Sys.O_CLOEXEC | Sys.O_NONBLOCK);
    return number < 0
        ? Optional.empty()
        : Optional.of(new FileCloses(new Fd(number, HostPath.of("inotify"))));
  }

  /** Readable after a close. */
  Fd events() {
    return events;
  }

  /** Returns the numbers of the watches that it could add. */
  List<Integer> watch(List<Holder.ProcLink> procLinks) {
    List<Holder.ProcLink> fitting =
        procLinks.stream().limit(MAX_WATCHES - usersByWatch.size()).toList();
    List<Integer> watches =
        Holder.ProcLink.withLocalFiles(fitting, this::add).values().stream()
            .flatMap(Optional::stream)
            .filter(watch -> watch >= 0)
            .toList();
    watches.forEach(watch -> usersByWatch.merge(watch, 1, Integer::sum));
    return watches;
  }

  private int add(Fd file) {
    return Libc.INSTANCE.inotify_add_watch(events.number(), file.magicLink().cString(), IN_CLOSE);
  }

  void unwatch(int watch) {
    if (usersByWatch.computeIfPresent(watch, (key, users) -> users == 1 ? null : users - 1)
        == null) {
      Libc.INSTANCE.inotify_rm_watch(events.number(), watch);
    }
  }

  /** Which file it was does not matter: only a holder's link can tell whether it has let go. */
  void discardEvents() {
    byte[] buffer = new byte[BUFFER_BYTES];
    try {
      for (int reads = 0; reads < MAX_READS; reads++) {
        events.read(buffer);
      }
    } catch (SystemCallException noneLeft) {
      // EAGAIN.
    }
  }
}

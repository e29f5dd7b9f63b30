package io.sandsweep.linux.thread;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.Libc;
import io.sandsweep.linux.sys.Sys;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.function.BiConsumer;

/**
 * Has inotify say which names come and go in some directories. A watch keeps no mount busy, and
 * also hears of a change that is made through a bind of its directory. Not thread-safe.
 */
public final class DirectoryChanges implements AutoCloseable {
  private static final int IN_MOVE = 0xC0;
  private static final int IN_CREATE = 0x100;
  private static final int IN_DELETE = 0x200;
  private static final int IN_Q_OVERFLOW = 0x4000;
  private static final int POLLIN = 1;

  /** struct inotify_event: watch (4), mask (4), cookie (4), the name's padded length (4), name. */
  private static final int HEADER_BYTES = 16;

  private static final int MAX_READS = 64;
  private static final HostPath LABEL = HostPath.of("inotify");

  private final Fd events;
  private final byte[] buffer = new byte[1 << 14];

  public DirectoryChanges() throws SystemCallException {
    int number = Libc.INSTANCE.inotify_init1(Sys.O_CLOEXEC | Sys.O_NONBLOCK);
    Sys.check(number, "start", LABEL);
    events = new Fd(number, LABEL);
  }

  /** Returns the watch's number, which is the same each time for one directory. */
  public int watch(Directory directory) throws SystemCallException {
    int watch =
        Libc.INSTANCE.inotify_add_watch(
            events.number(), directory.magicLink().cString(), IN_MOVE | IN_CREATE | IN_DELETE);
    Sys.check(watch, "watch", directory.path());
    return watch;
  }

  public void unwatch(int watch) {
    Libc.INSTANCE.inotify_rm_watch(events.number(), watch);
  }

  /** Returns when there is something to {@link #read}, or the time is over. */
  public void await(Duration atMost) {
    Libc.INSTANCE.poll(new int[] {events.number(), POLLIN}, 1, (int) atMost.toMillis());
  }

  /**
   * Gives each change's watch and name, without waiting. Returns false if the kernel has dropped
   * some.
   */
  public boolean read(BiConsumer<Integer, HostPath> changes) throws SystemCallException {
    ByteBuffer fields = ByteBuffer.wrap(buffer).order(ByteOrder.nativeOrder());
    boolean isWhole = true;
    try {
      for (int reads = 0; reads < MAX_READS; reads++) {
        int length = events.read(buffer);
        for (int at = 0; at < length; at += HEADER_BYTES + fields.getInt(at + 12)) {
          isWhole &= (fields.getInt(at + 4) & IN_Q_OVERFLOW) == 0;
          String padded = new String(buffer, at + HEADER_BYTES, fields.getInt(at + 12), ISO_8859_1);
          if (!padded.isEmpty()) {
            changes.accept(
                fields.getInt(at), HostPath.ofOctets(padded.substring(0, padded.indexOf(0))));
          }
        }
      }
    } catch (SystemCallException failure) {
      if (!failure.is(Errno.EAGAIN)) {
        throw failure;
      }
    }
    return isWhole;
  }

  @Override
  public void close() {
    events.close();
  }
}

package io.sandsweep.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Text;
import java.io.IOException;
import java.util.Optional;

/** The right to change this node. The kernel frees it when its holder dies. */
public final class StateLock implements AutoCloseable {
  private static final HostPath FILE = HostPath.of("lock");

  private final Fd file;

  private StateLock(Fd file) {
    this.file = file;
  }

  /** Creates the state directory if need be, and refuses one that another user could write to. */
  public static Directory directory(HostPath path) throws IOException {
    Directory directory = Directory.create(path);
    if (!directory.status().isOursAlone()) {
      directory.close();
      throw new IOException(path + " must belong to this user, and be writable by nobody else");
    }
    return directory;
  }

  /** Empty while another process holds it. */
  public static Optional<StateLock> tryAcquire(Directory directory, String holder)
      throws IOException {
    Fd file = directory.appendTo(FILE);
    if (!file.tryLock()) {
      file.close();
      return Optional.empty();
    }
    try {
      file.truncate(0);
      file.write(holder.getBytes(UTF_8));
    } catch (SystemCallException full) {
      // The name is a courtesy to whoever waits; the lock holds without it.
    }
    return Optional.of(new StateLock(file));
  }

  public static String holder(Directory directory) throws IOException {
    String holder = Text.inert(new String(directory.contentOf(FILE, 4096), UTF_8));
    return holder.isEmpty() ? "another sandsweep" : holder;
  }

  /** False once its file, or the whole directory, has been removed: it then keeps nobody out. */
  public boolean isInPlace() throws SystemCallException {
    try (Fd named = Fd.open(file.path())) {
      return named.status().isSameFile(file.status());
    } catch (SystemCallException failure) {
      if (failure.is(Errno.ENOENT)) {
        return false;
      }
      throw failure;
    }
  }

  @Override
  public void close() {
    file.close();
  }
}

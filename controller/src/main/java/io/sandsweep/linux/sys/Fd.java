package io.sandsweep.linux.sys;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.sandsweep.util.HostPath;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** An open descriptor. Its path is for messages only. */
public sealed class Fd implements AutoCloseable permits Directory {
  private static final int LOCK_EX = 2;
  private static final int LOCK_NB = 4;
  private static final int FALLOC_FL_KEEP_SIZE = 1;
  private static final int F_OFD_GETLK = 36;
  private static final int F_OFD_SETLK = 37;
  private static final short F_RDLCK = 0;
  private static final short F_WRLCK = 1;
  private static final short F_UNLCK = 2;
  private static final int SEEK_SET = 0;
  private static final int PAGE = 4096;
  private static final int SMALL_FILE = 256;
  private static final ThreadLocal<byte[]> LINK =
      ThreadLocal.withInitial(() -> new byte[SMALL_FILE]);

  private int number;
  private final HostPath path;

  public Fd(int number, HostPath path) {
    this.number = number;
    this.path = path;
  }

  /**
   * Opens a file for reading, following symlinks and mounts: for paths that are not a sandbox's.
   */
  public static Fd open(HostPath path) throws SystemCallException {
    return open(path, Sys.O_RDONLY);
  }

  public static Fd open(HostPath path, int flags) throws SystemCallException {
    int number = Libc.INSTANCE.openat(Sys.AT_FDCWD, path.cString(), flags | Sys.O_CLOEXEC, 0);
    Sys.check(number, "open", path);
    return new Fd(number, path);
  }

  /** Names a file of any kind, such as a socket, without opening it. Follows symlinks. */
  public static Fd reference(HostPath path) throws SystemCallException {
    return open(path, Sys.O_PATH);
  }

  /** The whole of a file, or EFBIG past {@code limit} bytes. */
  public static byte[] readFile(HostPath path, int limit) throws SystemCallException {
    try (Fd file = open(path)) {
      return file.readAll(limit);
    }
  }

  /** The lines of one of the kernel's small files, one char for each byte; none if it is gone. */
  public static List<String> linesIn(HostPath path) {
    return linesIn(path, 1 << 20);
  }

  public static List<String> linesIn(HostPath path, int limit) {
    try {
      String content = new String(readFile(path, limit), ISO_8859_1);
      return content.isEmpty() ? List.of() : List.of(content.split("\n"));
    } catch (SystemCallException gone) {
      return List.of();
    }
  }

  /** Resolves symlinks as the calling thread sees them, without asking the target's filesystem. */
  public static HostPath realPath(HostPath path) throws SystemCallException {
    try (Fd handle = open(path, Sys.O_PATH)) {
      return readLink(handle.magicLink());
    }
  }

  public static boolean exists(HostPath path) {
    try {
      open(path, Sys.O_PATH).close();
      return true;
    } catch (SystemCallException absent) {
      return false;
    }
  }

  public static HostPath readLink(HostPath link) throws SystemCallException {
    return readLink(Sys.AT_FDCWD, link);
  }

  public static HostPath readLink(int directory, HostPath link) throws SystemCallException {
    return HostPath.ofOctets(readLinkOctets(directory, link));
  }

  /** One char for each byte. */
  static String readLinkOctets(int directory, HostPath link) throws SystemCallException {
    for (int size = SMALL_FILE; ; size *= 16) {
      byte[] buffer = size == SMALL_FILE ? LINK.get() : new byte[size];
      long length = Libc.INSTANCE.readlinkat(directory, link.cString(), buffer, size);
      Sys.check(length, "readlink", link);
      if (length < size) {
        return new String(buffer, 0, (int) length, ISO_8859_1);
      }
    }
  }

  public HostPath path() {
    return path;
  }

  public int number() {
    return number;
  }

  /** Names this very file in calls that take no descriptor. */
  public HostPath magicLink() {
    return HostPath.of("/proc/thread-self/fd/" + number);
  }

  /**
   * Where it is now, whatever has been renamed. Empty past the 4,096 bytes that the kernel gives.
   */
  public Optional<HostPath> currentPath() throws SystemCallException {
    try {
      return Optional.of(readLink(magicLink()));
    } catch (SystemCallException failure) {
      if (failure.is(Errno.ENAMETOOLONG)) {
        return Optional.empty();
      }
      throw failure;
    }
  }

  /** Returns 0 at the end of the file. */
  public int read(byte[] buffer) throws SystemCallException {
    long length = Libc.INSTANCE.read(number, buffer, buffer.length);
    Sys.check(length, "read", path);
    return (int) length;
  }

  public byte[] readAll(int limit) throws SystemCallException {
    var content = new ByteArrayOutputStream();
    byte[] buffer = new byte[SMALL_FILE];
    for (int length = read(buffer); length > 0; length = read(buffer)) {
      if (content.size() + length > limit) {
        throw new SystemCallException("read more than " + limit + " bytes of", path, Errno.EFBIG);
      }
      content.write(buffer, 0, length);
      buffer = length == SMALL_FILE && buffer.length < PAGE ? new byte[PAGE] : buffer;
    }
    return content.toByteArray();
  }

  public void write(byte[] bytes) throws SystemCallException {
    for (byte[] rest = bytes; rest.length > 0; ) {
      long written = Posix.INSTANCE.write(number, rest, rest.length);
      Sys.check(written, "write", path);
      rest = Arrays.copyOfRange(rest, (int) written, rest.length);
    }
  }

  public void seek(long offset) throws SystemCallException {
    Sys.check(Libc.INSTANCE.lseek(number, offset, SEEK_SET), "seek in", path);
  }

  public void sync() throws SystemCallException {
    Sys.check(Posix.INSTANCE.fsync(number), "fsync", path);
  }

  public void truncate(long size) throws SystemCallException {
    Sys.check(Posix.INSTANCE.ftruncate(number, size), "truncate", path);
  }

  public void setPermissions(int permissions) throws SystemCallException {
    Sys.check(Posix.INSTANCE.fchmod(number, permissions), "chmod", path);
  }

  /** Takes disk blocks past the end of the file, so that later appends need no free space. */
  public void reserve(long offset, long length) throws SystemCallException {
    Sys.check(
        Libc.INSTANCE.fallocate(number, FALLOC_FL_KEEP_SIZE, offset, length),
        "reserve room in",
        path);
  }

  /** Waits for an exclusive lock, which lasts until this descriptor closes. */
  public void lock() throws SystemCallException {
    Sys.check(Posix.INSTANCE.flock(number, LOCK_EX), "lock", path);
  }

  /** Like {@link #lock}, without the wait. */
  public boolean tryLock() throws SystemCallException {
    int result = Posix.INSTANCE.flock(number, LOCK_EX | LOCK_NB);
    if (result < 0 && Sys.errno().equals(Errno.EAGAIN)) {
      return false;
    }
    Sys.check(result, "lock", path);
    return true;
  }

  /** Takes a shared lock on one byte, which lasts until this descriptor closes. */
  public void shareByte(long offset) throws SystemCallException {
    lockByte(F_OFD_SETLK, F_RDLCK, offset);
  }

  /** Through any other descriptor, of any process. */
  public boolean isByteLocked(long offset) throws SystemCallException {
    return lockByte(F_OFD_GETLK, F_WRLCK, offset) != F_UNLCK;
  }

  private short lockByte(int command, short type, long offset) throws SystemCallException {
    // struct flock: type and whence, start, length, pid.
    long[] flock = {type, offset, 1, 0};
    Sys.check(Libc.INSTANCE.fcntl(number, command, flock), "lock", path);
    return (short) flock[0];
  }

  public FileStatus status() throws SystemCallException {
    byte[] stat = new byte[FileStatus.STRUCT_BYTES];
    Sys.check(Libc.INSTANCE.syscall(Sys.FSTAT, number, stat), "stat", path);
    return FileStatus.of(stat);
  }

  public Filesystem filesystem() throws SystemCallException {
    long[] statfs = new long[16];
    Sys.check(Libc.INSTANCE.fstatfs(number, statfs), "statfs", path);
    return new Filesystem(
        statfs[0], statfs[1], statfs[2] - statfs[3], statfs[4], statfs[5] - statfs[6], statfs[6]);
  }

  /** The mount that this descriptor is on. Asks procfs, so a dead filesystem cannot block it. */
  public int mountId() throws SystemCallException {
    return mountIdIn(HostPath.of("/proc/thread-self/fdinfo/" + number));
  }

  public static int mountIdIn(HostPath fdinfo) throws SystemCallException {
    byte[] head = new byte[128];
    try (Fd info = open(fdinfo)) {
      String text = new String(head, 0, info.read(head), ISO_8859_1);
      int label = text.indexOf("mnt_id:\t");
      int end = text.indexOf('\n', label);
      if (label < 0 || end < 0) {
        throw new SystemCallException("find a mount id in", fdinfo, Errno.ENOSYS);
      }
      return Integer.parseInt(text, label + "mnt_id:\t".length(), end, 10);
    }
  }

  @Override
  public void close() {
    if (number >= 0) {
      Libc.INSTANCE.close(number);
      number = -1;
    }
  }
}

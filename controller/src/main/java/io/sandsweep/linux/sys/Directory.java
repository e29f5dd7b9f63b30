package io.sandsweep.linux.sys;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.sandsweep.util.HostPath;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;

/**
 * An open directory. Its methods take one name, never a path, and follow no symlink; those that
 * open an entry fail with EXDEV if it is a mount point.
 */
public final class Directory extends Fd {

  private static final int STATX_FLAGS = 0x100 | 0x800 | 0x4000; // no follow, no automount, no sync
  private static final int STATX_INO = 0x100;
  private static final int STATX_BLOCKS = 0x400;
  private static final int OPEN_TREE_CLONE = 1;
  private static final int OWNER_ONLY_FILE = 0600;
  private static final ThreadLocal<byte[]> DIRENTS = ThreadLocal.withInitial(() -> new byte[8192]);

  public record Entry(HostPath name, FileType type) {}

  private final Boundary boundary;

  private Directory(int number, HostPath path, Boundary boundary) {
    super(number, path);
    this.boundary = boundary;
  }

  /** Follows symlinks and mounts on the way, so {@code path} must not lead through a sandbox. */
  public static Directory at(HostPath path) throws SystemCallException {
    return at(path, Boundary.BEST);
  }

  public static Directory at(HostPath path, Boundary boundary) throws SystemCallException {
    int flags = Sys.O_RDONLY | Sys.O_DIRECTORY | Sys.O_CLOEXEC;
    int number = Libc.INSTANCE.openat(Sys.AT_FDCWD, path.cString(), flags, 0);
    Sys.check(number, "open", path);
    return new Directory(number, path, boundary);
  }

  /** Creates what is missing of {@code path}; the last directory is for its owner alone. */
  public static Directory create(HostPath path) throws SystemCallException {
    HostPath partial = path.isAbsolute() ? HostPath.ROOT : HostPath.DOT;
    for (HostPath name : path.names()) {
      partial = partial.resolve(name);
      int result =
          Libc.INSTANCE.mkdirat(
              Sys.AT_FDCWD, partial.cString(), partial.equals(path) ? 0700 : 0755);
      if (result < 0 && !Sys.errno().equals(Errno.EEXIST)) {
        Sys.check(result, "mkdir", partial);
      }
    }
    return at(path);
  }

  /**
   * A private view of this directory without the mounts below it, which shows what they cover. It
   * is in no mount table, keeps no mount busy, and ends when it is closed. Linux 5.2.
   */
  public Directory withoutMounts() throws SystemCallException {
    long flags = OPEN_TREE_CLONE | Sys.O_CLOEXEC;
    long view = Libc.INSTANCE.syscall(Sys.OPEN_TREE, number(), HostPath.DOT.cString(), flags, 0L);
    Sys.check(view, "look beneath the mounts in", path());
    return new Directory((int) view, path(), boundary);
  }

  /** Whether the mount at this name shows the very directory that it covers. Linux 5.2. */
  public boolean isBoundOntoItself(HostPath name) throws SystemCallException {
    try (Directory beneath = withoutMounts()) {
      return identityOf(name).equals(beneath.identityOf(name));
    }
  }

  /** The device's two numbers and the inode's, from the kernel's cache. */
  private List<Long> identityOf(HostPath name) throws SystemCallException {
    byte[] statx = new byte[256];
    check(
        Libc.INSTANCE.syscall(Sys.STATX, number(), name.cString(), STATX_FLAGS, STATX_INO, statx),
        "stat",
        name);
    ByteBuffer fields = ByteBuffer.wrap(statx).order(ByteOrder.nativeOrder());
    return List.of(fields.getLong(136), fields.getLong(32));
  }

  public Directory enter(HostPath name) throws SystemCallException {
    return enter(name, path().resolve(name));
  }

  /** A deep walk passes a short {@code label}: full paths would take quadratic memory. */
  public Directory enter(HostPath name, HostPath label) throws SystemCallException {
    return new Directory(
        boundary.open(this, name, Sys.O_RDONLY | Sys.O_DIRECTORY), label, boundary);
  }

  /** As {@link #enter}, for each name of a relative path in turn. */
  public Directory descend(HostPath relative) throws SystemCallException {
    if (boundary.opensInOneCall(relative)) {
      return enter(relative);
    }
    Directory reached = null;
    for (HostPath name : relative.names()) {
      try (Directory previous = reached) {
        reached = (previous == null ? this : previous).enter(name);
      }
    }
    return reached == null ? enter(HostPath.DOT) : reached;
  }

  /** EINVAL for anything but a regular file, since opening a FIFO or a device has effects. */
  public Fd openFile(HostPath name) throws SystemCallException {
    try (Fd handle = handle(name)) {
      if (handle.status().type() != FileType.REGULAR) {
        throw new SystemCallException("open as a regular file", handle.path(), Errno.EINVAL);
      }
      int number =
          Libc.INSTANCE.openat(Sys.AT_FDCWD, handle.magicLink().cString(), Sys.O_CLOEXEC, 0);
      check(number, "open", name);
      return new Fd(number, handle.path());
    }
  }

  public byte[] contentOf(HostPath name, int limit) throws SystemCallException {
    try (Fd file = openFile(name)) {
      return file.readAll(limit);
    }
  }

  public FileStatus statusOf(HostPath name) throws SystemCallException {
    try (Fd handle = handle(name)) {
      return handle.status();
    }
  }

  /** Fails unless the name exists and is no mount point. */
  public void requirePlain(HostPath name) throws SystemCallException {
    handle(name).close();
  }

  public void restrictToOwner(HostPath name) throws SystemCallException {
    try (Fd handle = handle(name)) {
      check(Libc.INSTANCE.chmod(handle.magicLink().cString(), OWNER_ONLY_FILE), "chmod", name);
    }
  }

  public byte[] linkTarget(HostPath name) throws SystemCallException {
    return readLinkOctets(number(), name).getBytes(ISO_8859_1);
  }

  /** Creates the file if need be, and keeps what it holds. */
  public Fd appendTo(HostPath name) throws SystemCallException {
    return openOwnFile(name, Sys.O_RDWR | Sys.O_APPEND);
  }

  /** EEXIST rather than overwrite. */
  public Fd createFile(HostPath name) throws SystemCallException {
    return openOwnFile(name, Sys.O_WRONLY | Sys.O_EXCL);
  }

  private Fd openOwnFile(HostPath name, int flags) throws SystemCallException {
    int all = flags | Sys.O_CREAT | Sys.O_NOFOLLOW | Sys.O_CLOEXEC;
    int number = Libc.INSTANCE.openat(number(), name.cString(), all, OWNER_ONLY_FILE);
    check(number, "write", name);
    return new Fd(number, path().resolve(name));
  }

  Fd handle(HostPath name) throws SystemCallException {
    return new Fd(boundary.open(this, name, Sys.O_PATH), path().resolve(name));
  }

  /**
   * Every entry, sorted by name, with its type known unless it is a mount point. EFBIG for more
   * than the heap should hold.
   */
  public List<Entry> list() throws SystemCallException {
    seek(0);
    var entries = new ArrayList<Entry>();
    for (List<Entry> batch = nextEntries(); !batch.isEmpty(); batch = nextEntries()) {
      entries.addAll(batch);
      if (Limit.LISTED.isPassed(entries.size())) {
        throw new SystemCallException("list " + Limit.LISTED + " of", path(), Errno.EFBIG);
      }
    }
    entries.sort(Comparator.comparing(Entry::name));
    return entries;
  }

  /** Like {@link #list}, in no order and with no limit. */
  public void forEach(Consumer<Entry> action) throws SystemCallException {
    seek(0);
    for (List<Entry> batch = nextEntries(); !batch.isEmpty(); batch = nextEntries()) {
      batch.forEach(action);
    }
  }

  /** What one {@code getdents64} gives, without the dots. Empty at the end. */
  public List<Entry> nextEntries() throws SystemCallException {
    byte[] buffer = DIRENTS.get();
    var entries = new ArrayList<Entry>();
    long length;
    do {
      length = Libc.INSTANCE.syscall(Sys.GETDENTS64, number(), buffer, buffer.length);
      Sys.check(length, "list", path());
      // struct linux_dirent64: inode (8), offset (8), record length (2), type (1), name.
      for (int at = 0;
          at < length;
          at += (buffer[at + 16] & 0xFF) | (buffer[at + 17] & 0xFF) << 8) {
        int end = at + 19;
        while (buffer[end] != 0) {
          end++;
        }
        HostPath name = HostPath.ofOctets(new String(buffer, at + 19, end - at - 19, ISO_8859_1));
        if (!name.equals(HostPath.DOT) && !name.equals(HostPath.DOT_DOT)) {
          FileType type = FileType.ofDirent(buffer[at + 18]);
          entries.add(new Entry(name, type == FileType.UNLISTED ? typeOf(name) : type));
        }
      }
    } while (length > 0 && entries.isEmpty());
    return entries;
  }

  private FileType typeOf(HostPath name) {
    try {
      return statusOf(name).type();
    } catch (SystemCallException goneOrMounted) {
      return FileType.UNLISTED;
    }
  }

  /** The disk space under a name; 0 where the kernel cannot say without waiting for a server. */
  public long allocatedBytes(HostPath name) {
    byte[] statx = new byte[256];
    long result =
        Libc.INSTANCE.syscall(
            Sys.STATX, number(), name.cString(), STATX_FLAGS, STATX_BLOCKS, statx);
    return result < 0 ? 0 : 512 * ByteBuffer.wrap(statx).order(ByteOrder.nativeOrder()).getLong(48);
  }

  public void makeDirectory(HostPath name, int mode) throws SystemCallException {
    check(Libc.INSTANCE.mkdirat(number(), name.cString(), mode), "mkdir", name);
  }

  /** EBUSY for a mount point. */
  public void unlink(HostPath name) throws SystemCallException {
    check(Libc.INSTANCE.unlinkat(number(), name.cString(), 0), "unlink", name);
  }

  /** EBUSY for a mount point. */
  public void removeDirectory(HostPath name) throws SystemCallException {
    check(Libc.INSTANCE.unlinkat(number(), name.cString(), Sys.AT_REMOVEDIR), "rmdir", name);
  }

  /** A hard link to a regular file. EAGAIN if the name no longer leads to that inode. */
  public void link(HostPath name, long inode, Directory to, HostPath newName)
      throws SystemCallException {
    try (Fd handle = handle(name)) {
      FileStatus status = handle.status();
      if (status.type() != FileType.REGULAR || status.inode() != inode) {
        throw new SystemCallException("link", handle.path(), Errno.EAGAIN);
      }
      int followMagicLink = 0x400;
      byte[] file = handle.magicLink().cString();
      int result =
          Libc.INSTANCE.linkat(Sys.AT_FDCWD, file, to.number(), newName.cString(), followMagicLink);
      check(result, "link", name);
    }
  }

  /**
   * EXDEV rather than copy. It replaces a file at the new name, so {@code to} must be the caller's
   * alone: OpenZFS before 2.2 and GlusterFS refuse {@code RENAME_NOREPLACE}.
   */
  public void move(HostPath name, Directory to, HostPath newName) throws SystemCallException {
    check(
        Libc.INSTANCE.renameat(number(), name.cString(), to.number(), newName.cString()),
        "rename",
        name);
  }

  public void replace(HostPath name, HostPath replaced) throws SystemCallException {
    move(name, this, replaced);
  }

  public boolean isOnTheMountOf(Directory other) throws SystemCallException {
    return mountId() == other.mountId();
  }

  public void check(long result, String operation, HostPath name) throws SystemCallException {
    if (result < 0) {
      Errno errno = Sys.errno();
      throw new SystemCallException(operation, path().resolve(name), errno);
    }
  }
}

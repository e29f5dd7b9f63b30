package io.sandsweep.linux.tree;

import static java.util.Objects.requireNonNull;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.FileStatus;
import io.sandsweep.linux.sys.FileType;
import io.sandsweep.linux.sys.Libc;
import io.sandsweep.linux.sys.Sys;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Copies what a directory holds into another, with owners, permissions and times. It overwrites
 * nothing, and on neither side follows a symlink or enters a mount.
 *
 * <p>A file gets its real name only once it is whole, so a copy that was cut off can be run again.
 */
public final class TreeCopy implements TreeWalk.Visitor {
  private static final long UTIME_OMIT = (1L << 30) - 2;
  private static final int SEEK_DATA = 3;
  private static final int SEEK_HOLE = 4;
  private static final Errno NO_MORE_DATA = new Errno(6); // ENXIO
  private static final String DRAFT = ".sandsweep-partial-";

  /** {@code left} names, in the destination, what was not copied. */
  public record Result(long files, List<TreeRemover.Leftover> left) {}

  /** {@code directory} is null where it could not be made: all below it is then passed over. */
  private record Target(@Nullable Directory directory, @Nullable FileStatus created) {}

  private final Directory destination;
  private final HostPath top;
  private final Deque<Target> targets = new ArrayDeque<>();
  private final List<TreeRemover.Leftover> left = new ArrayList<>();
  private final byte[] buffer = new byte[1 << 16];
  private long files;

  private TreeCopy(Directory destination, HostPath top) {
    this.destination = destination;
    this.top = top;
  }

  public static Result copyContents(Directory parent, HostPath name, Directory destination)
      throws IOException {
    var copy = new TreeCopy(destination, name);
    try {
      TreeWalk.walk(parent, name, copy);
    } finally {
      copy.targets.stream()
          .map(Target::directory)
          .filter(Objects::nonNull)
          .forEach(Directory::close);
    }
    return new Result(copy.files, List.copyOf(copy.left));
  }

  @Override
  public void before(TreeWalk.Visit source) throws IOException {
    if (targets.isEmpty()) {
      targets.push(new Target(destination.enter(HostPath.DOT), null));
      return;
    }
    Directory into = targets.element().directory;
    Target target = new Target(null, null);
    try {
      if (into != null) {
        FileStatus status = source.parent().statusOf(source.name());
        boolean created = makeDirectory(into, source.name());
        target = new Target(into.enter(source.name(), source.name()), created ? status : null);
        if (created) {
          setAttributesEarly(requireNonNull(target.directory), status);
        }
      }
    } finally {
      targets.push(target);
    }
  }

  /**
   * A second run leaves a directory that exists as it is, so it must be right before its files are.
   */
  private static void setAttributesEarly(Directory directory, FileStatus like) {
    try {
      setAttributes(directory, like);
    } catch (SystemCallException refused) {
      // It is tried again after the directory's files, and reported then.
    }
  }

  private static boolean makeDirectory(Directory into, HostPath name) throws SystemCallException {
    try {
      into.makeDirectory(name, 0700);
      return true;
    } catch (SystemCallException failure) {
      if (failure.is(Errno.EEXIST)) {
        return false;
      }
      throw failure;
    }
  }

  @Override
  public void after(TreeWalk.Visit source) throws SystemCallException {
    Target target = targets.pop();
    try (Directory directory = target.directory) {
      if (directory != null) {
        if (target.created != null) {
          setAttributes(directory, target.created);
        }
        directory.sync();
      }
    }
  }

  @Override
  public void file(TreeWalk.Visit source) throws SystemCallException {
    Directory into = targets.element().directory;
    if (into == null) {
      return;
    }
    HostPath name = source.name();
    FileStatus status = source.parent().statusOf(name);
    switch (status.type()) {
      case REGULAR -> copyFile(source, into, status);
      case SYMLINK -> copyLink(source, into, status);

      default -> throw new SystemCallException("copy", name, Errno.EOPNOTSUPP);
    }
    files++;
  }

  private static void copyLink(TreeWalk.Visit source, Directory into, FileStatus status)
      throws SystemCallException {
    HostPath name = source.name();
    byte[] target = source.parent().linkTarget(name);
    if (existing(into, name).filter(it -> it.type() == FileType.SYMLINK).isPresent()
        && Arrays.equals(into.linkTarget(name), target)) {
      return;
    }
    into.check(
        Libc.INSTANCE.symlinkat(
            Arrays.copyOf(target, target.length + 1), into.number(), name.cString()),
        "link",
        name);
    setOwnerAndTime(into.number(), name, Sys.AT_SYMLINK_NOFOLLOW, status);
  }

  private void copyFile(TreeWalk.Visit source, Directory into, FileStatus status)
      throws SystemCallException {
    HostPath name = source.name();
    HostPath draft = HostPath.of(DRAFT + UUID.nameUUIDFromBytes(name.bytes()));
    removeDraft(into, draft);
    try (Fd from = source.parent().openFile(name)) {
      Optional<FileStatus> there = existing(into, name);
      if (there.isPresent()) {
        if (there.get().type() == FileType.REGULAR
            && there.get().size() == status.size()
            && hasSameData(from, into, name)) {
          return;
        }
        throw new SystemCallException("copy to", name, Errno.EEXIST);
      }
      try (Fd to = into.createFile(draft)) {
        forEachPiece(
            from,
            (offset, data) -> {
              to.seek(offset);
              to.write(data);
              return true;
            });
        to.truncate(status.size());
        try {
          setAttributes(to, status);
        } finally {
          // On a filesystem that refuses the owner, the data is still worth having.
          to.sync();
          giveName(into, draft, to.status().inode(), name);
        }
      } finally {
        removeDraft(into, draft);
      }
    }
  }

  private static void giveName(Directory in, HostPath draft, long inode, HostPath name)
      throws SystemCallException {
    try {
      in.link(draft, inode, in, name);
    } catch (SystemCallException failure) {
      // Unlike a link, a rename overwrites. It is for filesystems that have no hard links.
      if (!failure.is(Errno.EPERM, Errno.EOPNOTSUPP, Errno.ENOSYS)
          || existing(in, name).isPresent()) {
        throw failure;
      }
      in.replace(draft, name);
    }
  }

  private static void removeDraft(Directory in, HostPath draft) throws SystemCallException {
    if (existing(in, draft).isPresent()) {
      in.unlink(draft);
    }
  }

  private static Optional<FileStatus> existing(Directory in, HostPath name)
      throws SystemCallException {
    try {
      return Optional.of(in.statusOf(name));
    } catch (SystemCallException failure) {
      if (failure.is(Errno.ENOENT)) {
        return Optional.empty();
      }
      throw failure;
    }
  }

  /** Both ways, since each file may have data where the other has a hole. */
  private boolean hasSameData(Fd from, Directory into, HostPath name) throws SystemCallException {
    try (Fd there = into.openFile(name)) {
      return forEachPiece(from, (offset, data) -> holds(there, offset, data))
          && forEachPiece(there, (offset, data) -> holds(from, offset, data));
    }
  }

  private static boolean holds(Fd file, long offset, byte[] data) throws SystemCallException {
    byte[] found = new byte[data.length];
    file.seek(offset);
    return file.read(found) == data.length && Arrays.equals(found, data);
  }

  private interface Pieces {
    /** Returns whether to go on. */
    boolean accept(long offset, byte[] data) throws SystemCallException;
  }

  /** It skips the holes, so the work is bounded by the data and not by the file's length. */
  private boolean forEachPiece(Fd file, Pieces pieces) throws SystemCallException {
    for (long at = 0; ; ) {
      at = Libc.INSTANCE.lseek(file.number(), at, SEEK_DATA);
      if (at < 0 && Sys.errno().equals(NO_MORE_DATA)) {
        return true;
      }
      Sys.check(at, "seek in", file.path());
      long hole = Libc.INSTANCE.lseek(file.number(), at, SEEK_HOLE);
      Sys.check(hole, "seek in", file.path());
      file.seek(at);
      while (at < hole) {
        int length = (int) Math.min(file.read(buffer), hole - at);
        if (length == 0) {
          return true;
        }
        if (!pieces.accept(at, Arrays.copyOf(buffer, length))) {
          return false;
        }
        at += length;
      }
    }
  }

  /** Through the descriptor, since a workload may swap a name in the destination. */
  private static void setAttributes(Fd file, FileStatus like) throws SystemCallException {
    // In this order: a change of owner clears the set-id bits.
    setOwnerAndTime(Sys.AT_FDCWD, file.magicLink(), 0, like);
    file.setPermissions(like.permissions());
  }

  private static void setOwnerAndTime(int directory, HostPath name, int flags, FileStatus like)
      throws SystemCallException {
    long[] times = {0, UTIME_OMIT, like.modifiedEpochSecond(), 0};
    Sys.check(
        Libc.INSTANCE.fchownat(directory, name.cString(), like.uid(), like.gid(), flags),
        "chown",
        name);
    Sys.check(
        Libc.INSTANCE.utimensat(directory, name.cString(), times, flags), "set the time of", name);
  }

  @Override
  public void failed(TreeWalk.Visit source, SystemCallException failure)
      throws SystemCallException {
    if (failure.is(Errno.ESTALE, Errno.ENOSPC)) {
      throw failure;
    }
    HostPath path = destination.path().resolve(source.path().get().relativeTo(top));
    left.add(new TreeRemover.Leftover(path, failure.errno()));
  }
}

package io.sandsweep.store;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.FileStatus;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.linux.tree.TreeRemover;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The kept logs on disk: for each sandbox a directory of hard links and a record. A link shares its
 * file's owner and mode with the original, so only the top directory's own mode keeps others out.
 *
 * <p>The links are the truth, and the record only describes them. So a crash or a full disk between
 * a link and its record loses no log, and leaves none that never expires.
 */
public final class KeptLogStore implements AutoCloseable {
  private static final HostPath RECORD = HostPath.of("record.jsonl");
  private static final JsonLines<KeptLog> FORMAT =
      new JsonLines<>("sandsweep-logs", 1, KeptLog.class);
  private static final int OWNER_ONLY = 0700;
  private static final Pattern LINK = Pattern.compile("[1-9]\\d{0,19}");

  private final Directory top;

  KeptLogStore(Directory top) {
    this.top = top;
  }

  /** Empty if no log was ever kept. */
  public static Optional<KeptLogStore> open(HostPath path) throws IOException {
    Directory top;
    try (Directory parent = Directory.at(path.parent())) {
      top = parent.enter(path.name());
    } catch (SystemCallException failure) {
      if (failure.is(Errno.ENOENT)) {
        return Optional.empty();
      }
      throw failure;
    }
    FileStatus status = top.status();
    if (!status.isOursAlone() || (status.permissions() & 0077) != 0) {
      top.close();
      throw new IOException(path + " must belong to this user, and be closed to everybody else");
    }
    return Optional.of(new KeptLogStore(top));
  }

  static KeptLogStore create(HostPath path) throws IOException {
    try (Directory parent = Directory.at(path.parent())) {
      makeIfAbsent(parent, path.name());
    }
    return open(path).orElseThrow(() -> new SystemCallException("open", path, Errno.ENOENT));
  }

  private static void makeIfAbsent(Directory parent, HostPath name) throws SystemCallException {
    try {
      parent.makeDirectory(name, OWNER_ONLY);
    } catch (SystemCallException failure) {
      if (!failure.is(Errno.EEXIST)) {
        throw failure;
      }
    }
  }

  /** An id comes from a file's name, and may be {@code ..}. */
  private static HostPath directoryOf(String id) {
    return HostPath.of(id.matches("[0-9A-Za-z].*") ? id : "_" + id);
  }

  static String idOf(HostPath directory) {
    return directory.toString().replaceFirst("^_", "");
  }

  HostPath pathOf(String id) {
    return top.path().resolve(directoryOf(id));
  }

  public boolean isEmpty() throws SystemCallException {
    try (Directory all = top.enter(HostPath.DOT)) {
      return all.nextEntries().isEmpty();
    }
  }

  Directory top() {
    return top;
  }

  /** Is given one sandbox's logs. */
  public interface Visitor {
    void visit(KeptLog log) throws IOException;
  }

  /** In no order. Holds one record at a time, however many there are. */
  public void forEach(Visitor visitor) throws IOException {
    try (Directory all = top.enter(HostPath.DOT)) {
      for (var batch = all.nextEntries(); !batch.isEmpty(); batch = all.nextEntries()) {
        for (Directory.Entry entry : batch) {
          Optional<KeptLog> log = read(idOf(entry.name()));
          if (log.isPresent() && !log.get().files().isEmpty()) {
            visitor.visit(log.get());
          }
        }
      }
    }
  }

  /** With exactly the links that are there. Empty if the sandbox has no directory here. */
  public Optional<KeptLog> read(String id) throws IOException {
    try (Directory directory = top.enter(directoryOf(id))) {
      var records = new ArrayList<>(List.of(new KeptLog(id, id, List.of())));
      FORMAT.read(directory, RECORD, records::add);
      KeptLog record = records.get(records.size() - 1);
      Set<HostPath> links =
          directory.list().stream()
              .map(Directory.Entry::name)
              .filter(name -> LINK.matcher(name.toString()).matches())
              .collect(Collectors.toCollection(TreeSet::new));
      var files = new ArrayList<KeptLog.File>();
      for (KeptLog.File file : record.files()) {
        if (links.remove(file.link())) {
          files.add(file);
        }
      }
      // A stream for each, so that none is dropped as the rotated part of another.
      for (HostPath link : links) {
        long inode = new BigInteger(link.toString()).longValue();
        files.add(new KeptLog.File(inode, "damaged-record/" + link, null));
      }
      return Optional.of(new KeptLog(id, record.name(), files));
    } catch (SystemCallException failure) {
      if (failure.is(Errno.ENOENT, Errno.ENOTDIR)) {
        return Optional.empty();
      }
      throw failure;
    }
  }

  /** Empty for a link that was dropped meanwhile. */
  public Optional<FileStatus> statusOf(KeptLog log, KeptLog.File file) {
    try (Directory directory = top.enter(directoryOf(log.id()))) {
      return Optional.of(directory.statusOf(file.link()));
    } catch (SystemCallException dropped) {
      return Optional.empty();
    }
  }

  /** Whether the file would go with this link. */
  boolean isLastLink(KeptLog log, KeptLog.File file) {
    return FileStatus.linksOf(top.magicLink().resolve(directoryOf(log.id())).resolve(file.link()))
        == 1;
  }

  boolean has(String id) {
    return Fd.exists(top.magicLink().resolve(directoryOf(id)));
  }

  /** Writes a stream's files one after another, less any that was dropped meanwhile. */
  public void copy(KeptLog log, String stream, OutputStream out) throws IOException {
    byte[] buffer = new byte[1 << 16];
    for (KeptLog.File file : log.files()) {
      if (file.stream().equals(stream)) {
        try (Directory directory = top.enter(directoryOf(log.id()));
            Fd in = directory.openFile(file.link())) {
          for (int length = in.read(buffer); length > 0; length = in.read(buffer)) {
            out.write(buffer, 0, length);
          }
        } catch (SystemCallException failure) {
          if (!failure.is(Errno.ENOENT)) {
            throw failure;
          }
        }
      }
    }
  }

  /** Links the file, if the name still leads to that inode. */
  void link(String id, KeptLog.File file, Directory from, HostPath name) throws IOException {
    makeIfAbsent(top, directoryOf(id));
    try (Directory directory = top.enter(directoryOf(id))) {
      from.link(name, file.inode(), directory, file.link());
    } catch (SystemCallException failure) {
      // A link that exists pins its inode's number, so it is this very file.
      if (!failure.is(Errno.EEXIST)) {
        removeIfEmpty(id);
        throw failure;
      }
    }
  }

  private void removeIfEmpty(String id) throws IOException {
    TreeRemover.remove(top, directoryOf(id), TreeRemover.Scope.EMPTY_ONLY, entries -> true);
  }

  /** Makes the disk agree with the record. Links go first, so that a full disk gains room. */
  void save(KeptLog log) throws IOException {
    HostPath name = directoryOf(log.id());
    if (log.files().isEmpty()) {
      List<TreeRemover.Leftover> left = TreeRemover.remove(top, name).left();
      if (!left.isEmpty()) {
        throw new SystemCallException("remove", left.get(0).path(), left.get(0).errno());
      }
      return;
    }
    Set<HostPath> wanted = log.files().stream().map(KeptLog.File::link).collect(Collectors.toSet());
    makeIfAbsent(top, name);
    try (Directory directory = top.enter(name)) {
      for (Directory.Entry entry : directory.list()) {
        if (!entry.name().equals(RECORD) && !wanted.contains(entry.name())) {
          directory.unlink(entry.name());
        }
      }
      // The next link must not wait for the disk.
      FORMAT.replaceUnsynced(directory, RECORD, List.of(log));
    }
  }

  @Override
  public void close() {
    top.close();
  }
}

package io.sandsweep.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.FileStatus;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.linux.tree.TreeWalk;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;

/** Streams a tree as a GNU tar. Names are bytes, so they pass through the library as Latin-1. */
final class TarWriter implements TreeWalk.Visitor {
  private final TarArchiveOutputStream tar;
  private final HostPath top;
  private final List<HostPath> skipped = new ArrayList<>();
  private final byte[] buffer = new byte[1 << 16];

  private TarWriter(OutputStream out, HostPath top) {
    this.top = top;
    tar = new TarArchiveOutputStream(out, ISO_8859_1.name());
    tar.setLongFileMode(TarArchiveOutputStream.LONGFILE_GNU);
    tar.setBigNumberMode(TarArchiveOutputStream.BIGNUMBER_STAR);
  }

  /** Returns the special files and mounts that it passed over. */
  static List<HostPath> writeContents(Directory parent, HostPath name, OutputStream out)
      throws IOException {
    var writer = new TarWriter(out, name);
    TreeWalk.walk(parent, name, writer);
    writer.tar.finish();
    out.flush();
    return writer.skipped;
  }

  @Override
  public void before(TreeWalk.Visit directory) throws IOException {
    if (!pathOf(directory).equals(HostPath.DOT)) {
      tar.putArchiveEntry(
          entry(directory, TarConstants.LF_DIR, directory.parent().statusOf(directory.name())));
      tar.closeArchiveEntry();
    }
  }

  @Override
  public void file(TreeWalk.Visit file) throws IOException {
    FileStatus status = file.parent().statusOf(file.name());
    switch (status.type()) {
      case REGULAR -> {
        try (Fd content = file.parent().openFile(file.name())) {
          TarArchiveEntry entry = entry(file, TarConstants.LF_NORMAL, status);
          entry.setSize(status.size());
          tar.putArchiveEntry(entry);
          for (int length = content.read(buffer); length > 0; length = content.read(buffer)) {
            tar.write(buffer, 0, length);
          }
          tar.closeArchiveEntry();
        }
      }
      case SYMLINK -> {
        TarArchiveEntry entry = entry(file, TarConstants.LF_SYMLINK, status);
        entry.setLinkName(new String(file.parent().linkTarget(file.name()), ISO_8859_1));
        tar.putArchiveEntry(entry);
        tar.closeArchiveEntry();
      }
      default -> skipped.add(pathOf(file));
    }
  }

  @Override
  public void failed(TreeWalk.Visit visit, SystemCallException failure) throws SystemCallException {
    if (!failure.is(Errno.EXDEV)) {
      throw failure;
    }
    skipped.add(pathOf(visit));
  }

  private HostPath pathOf(TreeWalk.Visit visit) {
    return visit.path().get().relativeTo(top);
  }

  private TarArchiveEntry entry(TreeWalk.Visit visit, byte type, FileStatus status) {
    var entry = new TarArchiveEntry(new String(pathOf(visit).bytes(), ISO_8859_1), type);
    entry.setMode(status.permissions());
    entry.setUserId(Integer.toUnsignedLong(status.uid()));
    entry.setGroupId(Integer.toUnsignedLong(status.gid()));
    entry.setModTime(1000 * status.modifiedEpochSecond());
    return entry;
  }
}

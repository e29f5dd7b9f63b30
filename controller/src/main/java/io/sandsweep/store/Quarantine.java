package io.sandsweep.store;

import static java.util.Objects.requireNonNullElse;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.FileType;
import io.sandsweep.linux.sys.LastCheck;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.linux.tree.TreeCopy;
import io.sandsweep.linux.tree.TreeRemover;
import io.sandsweep.linux.tree.TreeSize;
import io.sandsweep.model.Subject;
import io.sandsweep.model.Volume;
import io.sandsweep.model.quarantine.QuarantineEntry;
import io.sandsweep.sandbox.Part;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * Files that may be somebody's only copy. They get here by rename, never by copy, and leave only
 * when an operator purges them. Each entry is a directory that holds a record and {@code data}.
 */
public final class Quarantine {
  private static final HostPath NAME = HostPath.of("sandsweep-quarantine");
  private static final HostPath RECORD = HostPath.of("record.jsonl");
  private static final HostPath DATA = HostPath.of("data");
  private static final JsonLines<QuarantineEntry> FORMAT =
      new JsonLines<>("sandsweep-quarantine", 1, QuarantineEntry.class);
  private static final DateTimeFormatter STAMP =
      DateTimeFormatter.ofPattern("yyyyMMdd-HHmmss", Locale.ROOT).withZone(ZoneOffset.UTC);
  private static final int MAX_ENTRIES_PER_SECOND = 10_000;

  private final HostPath home;

  /** {@code home} is on the sandboxes' mount, or nothing can be renamed into it. */
  public Quarantine(HostPath home) {
    this.home = home;
  }

  /**
   * Moves {@code part}, which is in {@code parent}. If that fails, it stays where it is, whole. Its
   * size is left to {@link #measure}, which can take longer than the grounds for the move last.
   */
  public QuarantineEntry admit(
      Directory parent, Part part, Subject owner, Instant now, LastCheck check) throws IOException {
    HostPath name = part.path().name();
    boolean isDirectory = parent.statusOf(name).type() == FileType.DIRECTORY;

    Volume volume = requireNonNullElse(part.volume(), Volume.named(""));

    try (Directory quarantine = create()) {
      HostPath label = claimName(quarantine, owner.id(), now);
      var entry =
          new QuarantineEntry(
              label.toString(),
              now,
              owner.id(),
              owner.name(),
              volume.name(),
              volume.driver(),
              volume.handle(),
              part.path().toString(),
              0);
      try (Directory directory = quarantine.enter(label)) {
        try {
          FORMAT.replace(directory, RECORD, List.of(entry));
          quarantine.sync();
          check.pass();
          moveIn(parent, name, isDirectory, directory);
        } catch (IOException failure) {
          abandon(quarantine, label, directory);
          throw failure;
        }
      }
      return entry;
    }
  }

  /** With its size, which is also noted in its record. Never fails: the files are safe already. */
  public QuarantineEntry measure(QuarantineEntry entry) {
    QuarantineEntry measured = entry;
    try (Directory quarantine = open();
        Directory directory = quarantine.enter(HostPath.parse(entry.entry()))) {
      directory.sync();
      measured = entry.withBytes(TreeSize.bytes(directory, DATA));
      FORMAT.replace(directory, RECORD, List.of(measured));
    } catch (IOException full) {
      // Whoever reads a record with no size measures again.
    }
    return measured;
  }

  private static void moveIn(Directory parent, HostPath name, boolean isDirectory, Directory entry)
      throws SystemCallException {
    if (isDirectory) {
      move(parent, name, entry, DATA);
      return;
    }
    entry.makeDirectory(DATA, 0700);
    try (Directory data = entry.enter(DATA)) {
      move(parent, name, data, name);
    }
  }

  private static void move(Directory from, HostPath name, Directory to, HostPath newName)
      throws SystemCallException {
    try {
      from.move(name, to, newName);
    } catch (SystemCallException failure) {
      if (!failure.is(Errno.EXDEV)) {
        throw failure;
      }
      throw failure.because(
          from.isOnTheMountOf(to)
              ? "the quarantine is on the same mount, but the filesystem renames nothing out of a btrfs subvolume, a project quota or an overlay's lower layer"
              : "the quarantine is on another mount");
    }
  }

  /** Takes back an entry that got no data. It cannot take any file but the record with it. */
  private static void abandon(Directory quarantine, HostPath label, Directory entry)
      throws IOException {
    if (!TreeSize.mayHoldFiles(entry, DATA)) {
      TreeRemover.remove(quarantine, label);
    }
  }

  private static HostPath claimName(Directory quarantine, String id, Instant now)
      throws SystemCallException {
    String stem =
        STAMP.format(now)
            + "-"
            + id.substring(0, Math.min(8, id.length())).replaceAll("[^A-Za-z0-9]", "_");
    for (int n = 1; ; n++) {
      HostPath label = HostPath.of(n == 1 ? stem : stem + "-" + n);
      try {
        quarantine.makeDirectory(label, 0700);
        return label;
      } catch (SystemCallException failure) {
        if (!failure.is(Errno.EEXIST) || n == MAX_ENTRIES_PER_SECOND) {
          throw failure;
        }
      }
    }
  }

  private Directory create() throws IOException {
    try (Directory parent = Directory.at(home)) {
      try {
        parent.makeDirectory(NAME, 0700);
        parent.sync();
      } catch (SystemCallException failure) {
        if (!failure.is(Errno.EEXIST)) {
          throw failure;
        }
      }
      try {
        return parent.enter(NAME);
      } catch (SystemCallException failure) {
        throw failure.is(Errno.EXDEV)
            ? failure.because("something is mounted on the quarantine")
            : failure;
      }
    }
  }

  private Directory open() throws SystemCallException {
    try (Directory parent = Directory.at(home)) {
      return parent.enter(NAME);
    }
  }

  public HostPath pathOf(String entry) {
    return home.resolve(NAME).resolve(HostPath.parse(entry));
  }

  /** Oldest first. */
  public List<String> names() throws SystemCallException {
    try (Directory quarantine = open()) {
      var names = new ArrayList<String>();
      // Not list(), whose limit would shut the operator out of a quarantine that needs purging.
      quarantine.forEach(
          entry -> {
            if (entry.type() == FileType.DIRECTORY) {
              names.add(entry.name().toString());
            }
          });
      names.sort(null);
      return names;
    } catch (SystemCallException failure) {
      // Nothing can have been renamed into a mount.
      if (failure.is(Errno.ENOENT, Errno.EXDEV)) {
        return List.of();
      }
      throw failure;
    }
  }

  /** An entry whose record is lost is still an entry. */
  public QuarantineEntry read(String name) throws IOException {
    try (Directory quarantine = open();
        Directory entry = quarantine.enter(HostPath.parse(name))) {
      var records = new ArrayList<QuarantineEntry>();
      FORMAT.read(entry, RECORD, records::add);
      Instant modified = Instant.ofEpochSecond(entry.status().modifiedEpochSecond());
      QuarantineEntry found =
          records.stream()
              .filter(record -> name.equals(record.entry()))
              .findFirst()
              .orElse(new QuarantineEntry(name, modified, "", "", "", "", "", "", 0));
      return found.bytes() == 0 ? found.withBytes(TreeSize.bytes(entry, DATA)) : found;
    }
  }

  /** Returns what a tar cannot hold: sockets, FIFOs and devices. */
  public List<HostPath> export(QuarantineEntry entry, OutputStream tar) throws IOException {
    try (Directory quarantine = open();
        Directory directory = quarantine.enter(HostPath.parse(entry.entry()))) {
      return TarWriter.writeContents(directory, DATA, tar);
    }
  }

  /** Copies, so the entry stays until it is purged. */
  public TreeCopy.Result restore(QuarantineEntry entry, HostPath to) throws IOException {
    try (Directory quarantine = open();
        Directory directory = quarantine.enter(HostPath.parse(entry.entry()));
        Directory destination = Directory.create(to)) {
      if (Fd.realPath(to).isWithin(Fd.realPath(quarantine.path()))) {
        throw new IOException(to + " is inside the quarantine");
      }
      return TreeCopy.copyContents(directory, DATA, destination);
    }
  }

  /** The record goes last, so whatever has to stay keeps its label. */
  public TreeRemover.Result purge(QuarantineEntry entry) throws IOException {
    HostPath label = HostPath.parse(entry.entry());
    try (Directory quarantine = open();
        Directory directory = quarantine.enter(label)) {
      TreeRemover.Result data = TreeRemover.remove(directory, DATA);
      return data.left().isEmpty() ? TreeRemover.remove(quarantine, label) : data;
    }
  }
}

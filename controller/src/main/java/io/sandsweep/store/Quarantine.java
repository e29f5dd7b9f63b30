package io.sandsweep.store;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.sandsweep.linux.Directory;
import io.sandsweep.linux.Errno;
import io.sandsweep.linux.Fd;
import io.sandsweep.linux.FileType;
import io.sandsweep.linux.HostPath;
import io.sandsweep.linux.SystemCallException;
import io.sandsweep.linux.TreeCopy;
import io.sandsweep.linux.TreeRemover;
import io.sandsweep.linux.TreeSize;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Subject;
import io.sandsweep.sandbox.Volume;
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
  private static final JsonLines<Entry> FORMAT =
      new JsonLines<>("sandsweep-quarantine", 1, Entry.class);
  private static final DateTimeFormatter STAMP =
      DateTimeFormatter.ofPattern("yyyyMMdd-HHmmss", Locale.ROOT).withZone(ZoneOffset.UTC);
  private static final int MAX_ENTRIES_PER_SECOND = 10_000;

  /**
   * The record of one entry. What is not known is empty.
   *
   * @param entry its name in the quarantine
   * @param origin where the files were
   */
  public record Entry(
      String entry,
      Instant time,
      String id,
      String name,
      String volume,
      String driver,
      String handle,
      String origin,
      long bytes) {
    public Entry {
      requireNonNull(time);
    }
  }

  private final HostPath home;

  /** {@code home} is on the sandboxes' mount, or nothing can be renamed into it. */
  public Quarantine(HostPath home) {
    this.home = home;
  }

  /** Moves {@code part}, which is in {@code parent}. If that fails, it stays where it is, whole. */
  public Entry admit(Directory parent, Part part, Subject owner, Instant now) throws IOException {
    HostPath name = part.path().name();
    boolean isDirectory = parent.statusOf(name).type() == FileType.DIRECTORY;
    long bytes = TreeSize.bytes(parent, name);
    Volume volume = requireNonNullElse(part.volume(), Volume.named(""));

    try (Directory quarantine = create()) {
      HostPath label = claimName(quarantine, owner.id(), now);
      var entry =
          new Entry(
              label.toString(),
              now,
              owner.id(),
              owner.name(),
              volume.name(),
              volume.driver(),
              volume.handle(),
              part.path().toString(),
              bytes);
      try (Directory directory = quarantine.enter(label)) {
        try {
          FORMAT.replace(directory, RECORD, List.of(entry));
          quarantine.sync();
          moveIn(parent, name, isDirectory, directory);
        } catch (IOException failure) {
          abandon(quarantine, label, directory);
          throw failure;
        }
        directory.sync();
      }
      return entry;
    }
  }

  private static void moveIn(Directory parent, HostPath name, boolean isDirectory, Directory entry)
      throws SystemCallException {
    if (isDirectory) {
      parent.move(name, entry, DATA);
      return;
    }
    entry.makeDirectory(DATA, 0700);
    try (Directory data = entry.enter(DATA)) {
      parent.move(name, data, name);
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
      return parent.enter(NAME);
    }
  }

  private Directory open() throws SystemCallException {
    try (Directory parent = Directory.at(home)) {
      return parent.enter(NAME);
    }
  }

  public HostPath pathOf(String entry) {
    return home.resolve(NAME).resolve(entry);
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
  public Entry read(String name) throws IOException {
    try (Directory quarantine = open();
        Directory entry = quarantine.enter(HostPath.of(name))) {
      var records = new ArrayList<Entry>();
      FORMAT.read(entry, RECORD, records::add);
      Instant modified = Instant.ofEpochSecond(entry.status().modifiedEpochSecond());
      return records.stream()
          .filter(record -> name.equals(record.entry()))
          .findFirst()
          .orElse(new Entry(name, modified, "", "", "", "", "", "", 0));
    }
  }

  /** Returns what a tar cannot hold: sockets, FIFOs and devices. */
  public List<HostPath> export(Entry entry, OutputStream tar) throws IOException {
    try (Directory quarantine = open();
        Directory directory = quarantine.enter(HostPath.of(entry.entry))) {
      return TarWriter.writeContents(directory, DATA, tar);
    }
  }

  /** Copies, so the entry stays until it is purged. */
  public TreeCopy.Result restore(Entry entry, HostPath to) throws IOException {
    try (Directory quarantine = open();
        Directory directory = quarantine.enter(HostPath.of(entry.entry));
        Directory destination = Directory.create(to)) {
      if (Fd.realPath(to).isWithin(Fd.realPath(quarantine.path()))) {
        throw new IOException(to + " is inside the quarantine");
      }
      return TreeCopy.copyContents(directory, DATA, destination);
    }
  }

  /** The record goes last, so whatever has to stay keeps its label. */
  public TreeRemover.Result purge(Entry entry) throws IOException {
    HostPath label = HostPath.of(entry.entry);
    try (Directory quarantine = open();
        Directory directory = quarantine.enter(label)) {
      TreeRemover.Result data = TreeRemover.remove(directory, DATA);
      return data.left().isEmpty() ? TreeRemover.remove(quarantine, label) : data;
    }
  }
}

package io.sandsweep.orchestrator.nomad;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.sandbox.Logs;
import io.sandsweep.util.HostPath;
import java.util.Optional;
import java.util.regex.Pattern;

/** {@code <id>/alloc/logs/<task>.<stdout|stderr>.<n>}: a rotation starts the next number. */
record AllocLogs(HostPath base, HostPath home) implements Logs {
  /** From Nomad 2.0.1 it is a mount point while an exec or java task runs: a bind of itself. */
  static final HostPath DIRECTORY = AllocFiles.SHARED.resolve("logs");

  private static final Pattern FILE = Pattern.compile("([^.].*\\.std(?:out|err))\\.(\\d{1,18})");

  /** Whether the mount shows the logs of the allocation with this id, as Nomad's own binds do. */
  static boolean isBoundBy(Mount mount, String id) {
    return mount.source().path().toString().endsWith("/" + id + "/" + DIRECTORY);
  }

  @Override
  public HostPath keptIn() {
    return home.resolve(KEPT_DIRECTORY);
  }

  @Override
  public boolean areKeptByDefault() {
    return true;
  }

  @Override
  public Optional<Source> sourceAt(HostPath name) {
    return Optional.of(name.toString()).filter(AllocLayout::isId).map(id -> new Source(id, id));
  }

  @Override
  public boolean leadsToLogs(HostPath path) {
    return path.equals(AllocFiles.SHARED) || path.equals(DIRECTORY);
  }

  @Override
  public Optional<File> fileAt(HostPath path) {
    return Optional.of(FILE.matcher(path.name().toString()))
        .filter(file -> path.parent().equals(DIRECTORY) && file.matches())
        .map(file -> new File(file.group(1), Long.parseLong(file.group(2))));
  }
}

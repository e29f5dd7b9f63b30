package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.orchestrator.Listing;
import io.sandsweep.sandbox.Logs;
import io.sandsweep.util.HostPath;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * {@code <namespace>_<name>_<uid>/<container>/<restart>.log}: a rotation adds the time to the name.
 * The kubelet later swaps such a file for a compressed copy, which is not a log here.
 */
record PodLogs(HostPath base) implements Logs {
  static final Pattern DIRECTORY = Pattern.compile("([^_]+)_([^_]+)_(.+)");

  private static final Pattern FILE = Pattern.compile("(\\d+)\\.log(?:\\.(\\d{8})-(\\d{6}))?");

  /**
   * Beside the logs: the kubelet deletes unknown entries among them, and log shippers read them.
   */
  @Override
  public HostPath keptIn() throws IOException {
    return Fd.realPath(base).parent().resolve(KEPT_DIRECTORY);
  }

  @Override
  public List<Source> find(Directory pods) throws IOException {
    var sources = new ArrayList<Source>();
    for (Directory.Entry entry : pods.list()) {
      Matcher pod = DIRECTORY.matcher(entry.name().toString());
      if (pod.matches()) {
        var files = new ArrayList<File>();
        Listing.eachIn(
            pods,
            entry.name(),
            (parent, container) ->
                Listing.eachIn(
                    parent,
                    container,
                    (logs, name) ->
                        file(entry.name().resolve(container), name).ifPresent(files::add)));
        sources.add(new Source(pod.group(3), pod.group(1) + "/" + pod.group(2), files));
      }
    }
    return sources;
  }

  private static Optional<File> file(HostPath container, HostPath name) {
    Matcher file = FILE.matcher(name.toString());
    if (!file.matches()) {
      return Optional.empty();
    }
    long position =
        file.group(2) == null ? Long.MAX_VALUE : Long.parseLong(file.group(2) + file.group(3));
    return Optional.of(
        new File(container.resolve(name), container.name() + "/" + file.group(1), position));
  }
}

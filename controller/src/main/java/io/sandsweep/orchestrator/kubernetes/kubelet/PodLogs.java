package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.linux.sys.Fd;
import io.sandsweep.sandbox.Logs;
import io.sandsweep.util.HostPath;
import java.io.IOException;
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
  public Optional<Source> sourceAt(HostPath name) {
    return Optional.of(DIRECTORY.matcher(name.toString()))
        .filter(Matcher::matches)
        .map(pod -> new Source(pod.group(3), pod.group(1) + "/" + pod.group(2)));
  }

  @Override
  public boolean leadsToLogs(HostPath path) {
    return path.names().size() == 1;
  }

  @Override
  public Optional<File> fileAt(HostPath path) {
    Matcher file = FILE.matcher(path.name().toString());
    if (path.names().size() != 2 || !file.matches()) {
      return Optional.empty();
    }
    long position =
        file.group(2) == null ? Long.MAX_VALUE : Long.parseLong(file.group(2) + file.group(3));
    return Optional.of(new File(path.parent() + "/" + file.group(1), position));
  }
}

package io.sandsweep.orchestrator.nomad;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.orchestrator.Listing;
import io.sandsweep.sandbox.Logs;
import io.sandsweep.util.HostPath;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** {@code <id>/alloc/logs/<task>.<stdout|stderr>.<n>}: a rotation starts the next number. */
record AllocLogs(HostPath base, HostPath home) implements Logs {
  private static final Pattern FILE = Pattern.compile("([^.].*\\.std(?:out|err))\\.(\\d{1,18})");

  @Override
  public HostPath keptIn() {
    return home.resolve(KEPT_DIRECTORY);
  }

  @Override
  public boolean areKeptByDefault() {
    return true;
  }

  @Override
  public List<Source> find(Directory allocations) throws IOException {
    var sources = new ArrayList<Source>();
    for (Directory.Entry entry : allocations.list()) {
      String id = entry.name().toString();
      if (AllocLayout.isId(id)) {
        sources.add(new Source(id, id, filesIn(allocations, entry.name().resolve("alloc/logs"))));
      }
    }
    return sources;
  }

  private static List<File> filesIn(Directory allocations, HostPath logs) throws IOException {
    var files = new ArrayList<File>();
    try {
      Listing.eachIn(
          allocations,
          logs,
          (parent, name) -> {
            Matcher file = FILE.matcher(name.toString());
            if (file.matches()) {
              files.add(new File(logs.resolve(name), file.group(1), Long.parseLong(file.group(2))));
            }
          });
    } catch (SystemCallException unreadable) {
      // The directory is its tasks' to fill, and that must not cost the others their logs.
    }
    return files;
  }
}

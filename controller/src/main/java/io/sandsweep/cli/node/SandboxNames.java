package io.sandsweep.cli.node;

import static java.util.stream.Collectors.joining;

import io.sandsweep.cli.config.NodeOptions;
import io.sandsweep.model.Report;
import io.sandsweep.model.ReportFilter;
import io.sandsweep.util.console.Exit;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Lets an operator write {@code namespace/name} where a command takes a sandbox's id. */
final class SandboxNames {
  private SandboxNames() {}

  /** An id is one name in a directory, so it has no slash. */
  static boolean isName(String word) {
    return word.contains("/");
  }

  static List<String> toIds(NodeOptions options, List<String> words) throws IOException {
    List<String> names = words.stream().filter(SandboxNames::isName).toList();
    if (names.isEmpty()) {
      return words;
    }
    var filter = new ReportFilter(names, List.of());
    Report report = CurrentReport.ofController(options, filter).orElse(null);
    // A running controller may not have surveyed the node since that sandbox appeared.
    if (report == null
        || !report.sandboxes().stream().map(Report.SandboxView::name).toList().containsAll(names)) {
      report = CurrentReport.scanned(options, filter, warning -> {});
    }
    var ids = new ArrayList<String>();
    for (String word : words) {
      ids.add(isName(word) ? idOf(word, report) : word);
    }
    return ids;
  }

  /** A StatefulSet's pod and its successor share a name, and a guess could pick the wrong one. */
  private static String idOf(String name, Report report) {
    List<Report.SandboxView> found =
        report.sandboxes().stream().filter(it -> it.name().equals(name)).toList();
    if (found.size() > 1) {
      throw new Exit.Failure(
          Exit.USAGE,
          "more than one pod on this node is named %s. Give one of their ids instead: %s"
              .formatted(
                  name,
                  found.stream()
                      .map(it -> it.id() + " (" + it.standing() + ")")
                      .collect(joining(", "))));
    }
    if (found.isEmpty()) {
      throw report.known()
          ? new Exit.Failure(
              Exit.USAGE,
              "no pod on this node is named " + name + ". To list them, run `sandsweep scan`")
          : new Exit.Failure(
              Exit.CANNOT_KNOW,
              "cannot tell which pod " + name + " is, because " + report.unknown());
    }
    return found.get(0).id();
  }
}

package io.sandsweep.plugin.remote;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import java.util.LinkedHashMap;
import java.util.List;

/** A node that gave no answer. Every document of the plugin lists these as {@code unanswered}. */
public record Unanswered(String node, String reason) {
  /** Names every node on standard error, with one line for each reason. */
  public static void warn(List<Unanswered> all) {
    all.stream()
        .collect(
            groupingBy(Unanswered::reason, LinkedHashMap::new, mapping(Unanswered::node, toList())))
        .forEach(
            (reason, nodes) ->
                Output.warn("no answer from " + String.join(", ", nodes) + ": " + reason));
  }

  /** Warns of them, and gives the exit code: 3 if there are any, else {@code otherwise}. */
  public static int finish(List<Unanswered> all, int otherwise) {
    warn(all);
    return all.isEmpty() ? otherwise : Exit.CANNOT_KNOW;
  }
}

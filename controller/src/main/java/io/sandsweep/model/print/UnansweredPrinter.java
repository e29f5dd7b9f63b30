package io.sandsweep.model.print;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import io.sandsweep.model.Unanswered;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import java.util.LinkedHashMap;
import java.util.List;

/** Says which nodes gave no answer. */
public final class UnansweredPrinter {
  private UnansweredPrinter() {}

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

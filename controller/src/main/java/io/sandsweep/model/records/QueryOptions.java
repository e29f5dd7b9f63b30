package io.sandsweep.model.records;

import io.sandsweep.util.console.Exit;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code plan} and {@code holders}, on a node and across a cluster. */
public final class QueryOptions {
  @Option(
      names = "--since",
      paramLabel = "DURATION",
      description = "How far back to look. Default: 7d.")
  Duration since = Duration.ofDays(7);

  @Option(
      names = "--limit",
      paramLabel = "N",
      description =
          "Show at most N rows in each list. The totals still count everything. Default: 20.")
  int limit = 20;

  public Query query(@Nullable String namespace) {
    if (limit < 1) {
      throw new Exit.Failure(Exit.USAGE, "--limit must be at least 1");
    }
    if (namespace != null && (namespace.isEmpty() || namespace.contains("/"))) {
      throw new Exit.Failure(Exit.USAGE, "--namespace must be a namespace's name, such as shop");
    }
    return new Query(since, namespace, limit);
  }

  /** The node command that asks this. */
  public static List<String> words(String command, Query query) {
    var words =
        new ArrayList<>(
            List.of(
                command, "--since=" + query.since().toSeconds() + "s", "--limit=" + query.limit()));
    if (query.namespace() != null) {
      words.add("--namespace=" + query.namespace());
    }
    return words;
  }
}

package io.sandsweep.plugin;

import io.sandsweep.plugin.api.Api;
import io.sandsweep.plugin.remote.Cluster;
import io.sandsweep.plugin.remote.ClusterOptions;
import io.sandsweep.util.Fields;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Answers kubectl's shell completion: one candidate on each line, and then a directive. */
final class Completion {
  /** Cobra's ShellCompDirectiveNoFileComp. */
  private static final String NO_FILES = ":4";

  private static final String FILES = ":0";
  private static final Fields NAME = Fields.of("metadata.name");

  private Completion() {}

  /** The last word is the one that is being typed, and may be empty. */
  static void print(CommandLine top, List<String> words) {
    String typed = words.isEmpty() ? "" : words.get(words.size() - 1);
    List<String> before = Plugin.commandFirst(words.subList(0, Math.max(0, words.size() - 1)));
    top.getSubcommands().values().forEach(Completion::tolerateMistakes);
    top.getCommandSpec().parser().collectErrors(true);
    List<CommandLine> parsed = top.parseArgs(before.toArray(String[]::new)).asCommandLineList();
    CommandSpec command = parsed.get(parsed.size() - 1).getCommandSpec();
    OptionSpec option =
        before.isEmpty() ? null : command.optionsMap().get(before.get(before.size() - 1));

    try {
      List<String> candidates =
          option != null && option.arity().min() > 0
              ? values(command, option)
              : arguments(command, typed);
      candidates.stream().filter(it -> it.startsWith(typed)).forEach(Output::line);
    } catch (IOException | Exit.Failure unreadable) {
      // An error would garble the line that is being typed.
    }
    Output.line(option != null && option.paramLabel().equals("FILE") ? FILES : NO_FILES);
  }

  private static void tolerateMistakes(CommandLine command) {
    command.getCommandSpec().parser().collectErrors(true);
    command.getSubcommands().values().forEach(Completion::tolerateMistakes);
  }

  private static List<String> values(CommandSpec command, OptionSpec option) throws IOException {
    return switch (option.longestName()) {
      case "--output" -> List.of("text", "wide", "json", "yaml");
      case "--node" -> names(command, cluster -> "api/v1/nodes");
      case "--namespace", "--agent-namespace" -> names(command, cluster -> "api/v1/namespaces");
      default -> List.of();
    };
  }

  private static List<String> arguments(CommandSpec command, String typed) throws IOException {
    if (typed.startsWith("-")) {
      return command.options().stream()
          .filter(it -> !it.hidden())
          .map(OptionSpec::longestName)
          .toList();
    }
    if (command.positionalParameters().stream()
        .anyMatch(it -> Set.of("POD", "TARGET").contains(it.paramLabel()))) {
      return names(command, cluster -> Api.in("api/v1", cluster.namespace(), "pods"));
    }
    return Stream.concat(
            command.subcommands().keySet().stream(),
            command.parent() == null ? Stream.of("help", "version") : Stream.empty())
        .toList();
  }

  private static List<String> names(CommandSpec command, Function<Cluster, String> collection)
      throws IOException {
    for (CommandSpec mixin : command.mixins().values()) {
      if (mixin.userObject() instanceof ClusterOptions options) {
        try (Cluster cluster = options.connect()) {
          return cluster
              .api()
              .list(
                  collection.apply(cluster),
                  "",
                  NAME,
                  it -> Optional.of(Fields.text(it, "/metadata/name")));
        }
      }
    }
    return List.of();
  }
}

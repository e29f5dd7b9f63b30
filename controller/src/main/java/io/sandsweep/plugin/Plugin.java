package io.sandsweep.plugin;

import io.sandsweep.plugin.api.UnreadableException;
import io.sandsweep.plugin.clean.CleanCommand;
import io.sandsweep.plugin.quarantine.QuarantineCommand;
import io.sandsweep.plugin.status.StatusCommand;
import io.sandsweep.plugin.why.WhyCommand;
import io.sandsweep.util.console.Arguments;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.OptionValues;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Program;
import io.sandsweep.util.console.Version;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** The entry point of {@code kubectl sandsweep}. */
@Command(
    name = "kubectl sandsweep",
    mixinStandardHelpOptions = true,
    versionProvider = Version.class,
    scope = CommandLine.ScopeType.INHERIT,
    sortOptions = false,
    abbreviateSynopsis = true,
    usageHelpWidth = 100,
    description = {
      "Find out why a pod is stuck in Terminating, and finish its teardown.",
      "It reads sandsweep's events and asks sandsweep's pod on each node, with your own credentials.",
      ""
    },
    footer = {
      "",
      "Examples:",
      "  kubectl sandsweep status               show what is stuck in the cluster",
      "  kubectl sandsweep why -n shop db-0     show why this pod is stuck, and what to run next",
      "  kubectl sandsweep clean -n shop db-0   finish its teardown, after showing the plan",
      "  kubectl sandsweep help clean           show a command's options",
      "  kubectl sandsweep version              show the plugin's version",
      "",
      "Exit codes: 0 nothing is left to do; 1 something is; 2 wrong usage; 3 sandsweep cannot tell, or a node did not answer."
    })
public final class Plugin {
  /** kubectl's completion runs the launcher under another name, which puts this first. */
  private static final String COMPLETE = "__complete";

  private static final Set<String> ONLY_ON_A_NODE =
      Set.of("run", "scan", "rm", "logs", "volumes", "completion");
  private static final Set<String> SWITCHES =
      Set.of("-A", "--all-namespaces", "-h", "--help", "-V", "--version");

  private Plugin() {}

  private static Map<String, Supplier<Object>> commands() {
    var commands = new LinkedHashMap<String, Supplier<Object>>();
    commands.put("status", StatusCommand::new);
    commands.put("why", WhyCommand::new);
    commands.put("clean", CleanCommand::new);
    commands.put("keep", KeepCommand::new);
    commands.put("release", ReleaseCommand::new);
    commands.put("quarantine", QuarantineCommand::new);
    commands.put("history", HistoryCommand::new);
    commands.put("plan", ClusterPlanCommand::new);
    commands.put("holders", ClusterHoldersCommand::new);
    commands.put("doctor", ClusterDoctorCommand::new);
    commands.put("bundle", ClusterBundleCommand::new);
    return commands;
  }

  public static void main(String[] args) {
    Program.prepare();
    Program.exit(run(List.of(Arguments.exact(args))));
  }

  private static int run(List<String> typed) {
    if (!typed.isEmpty() && typed.get(0).equals(COMPLETE)) {
      Completion.print(commandLine(""), typed.subList(1, typed.size()));
      return Exit.DONE;
    }
    List<String> words = typed.isEmpty() ? List.of("help") : commandFirst(typed);
    String name = words.get(0);
    if (ONLY_ON_A_NODE.contains(name)) {
      return Program.fail(
          Exit.USAGE,
          "the plugin has no command %1$s. Run sandsweep %1$s on the node, or through kubectl exec in sandsweep's pod there"
              .formatted(name));
    }
    return Program.run(commandLine(name), words.toArray(String[]::new), Plugin::call);
  }

  /** With every command, unless {@code only} names one. */
  public static CommandLine commandLine(String only) {
    return Program.commandLine(new Plugin(), commands(), only)
        .registerConverter(Duration.class, OptionValues::duration)
        .registerConverter(Output.Format.class, OptionValues.choice(Output.Format.values()));
  }

  /** As with kubectl's own commands, flags may come first: "-n shop why db-0". */
  static List<String> commandFirst(List<String> words) {
    int at = 0;
    while (at < words.size() && words.get(at).startsWith("-")) {
      at += words.get(at).matches("-\\w|--[\\w-]+") && !SWITCHES.contains(words.get(at)) ? 2 : 1;
    }
    if (at == 0 || at >= words.size()) {
      return words;
    }
    int end = words.contains("--") ? Math.max(at, words.indexOf("--")) : words.size();
    return Stream.of(words.subList(at, end), words.subList(0, at), words.subList(end, words.size()))
        .flatMap(List::stream)
        .toList();
  }

  private static int call(CommandLine parsed, Callable<?> command) throws Exception {
    try {
      return (Integer) command.call();
    } catch (UnreadableException unreadable) {
      return Program.fail(Exit.CANNOT_KNOW, unreadable.getMessage());
    }
  }
}

package io.sandsweep.cli;

import io.sandsweep.cli.config.Converters;
import io.sandsweep.cli.config.OptionSources;
import io.sandsweep.cli.node.BundleCommand;
import io.sandsweep.cli.node.CleanCommand;
import io.sandsweep.cli.node.DoctorCommand;
import io.sandsweep.cli.node.HistoryCommand;
import io.sandsweep.cli.node.HoldersCommand;
import io.sandsweep.cli.node.KeepCommand;
import io.sandsweep.cli.node.LogsCommand;
import io.sandsweep.cli.node.PlanCommand;
import io.sandsweep.cli.node.QuarantineCommand;
import io.sandsweep.cli.node.ReleaseCommand;
import io.sandsweep.cli.node.RmCommand;
import io.sandsweep.cli.node.RunCommand;
import io.sandsweep.cli.node.ScanCommand;
import io.sandsweep.cli.node.VolumesCommand;
import io.sandsweep.cli.node.WhyCommand;
import io.sandsweep.linux.sys.KernelVersion;
import io.sandsweep.linux.sys.Posix;
import io.sandsweep.linux.thread.Host;
import io.sandsweep.plugin.status.StatusCommand;
import io.sandsweep.reconcile.Selection;
import io.sandsweep.store.DamagedFileException;
import io.sandsweep.store.NewerFormatException;
import io.sandsweep.util.Threads;
import io.sandsweep.util.console.Arguments;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Program;
import io.sandsweep.util.console.Version;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** The entry point of the commands that run on a node. */
@Command(
    name = "sandsweep",
    mixinStandardHelpOptions = true,
    versionProvider = Version.class,
    scope = CommandLine.ScopeType.INHERIT,
    sortOptions = false,
    abbreviateSynopsis = true,
    usageHelpWidth = 100,
    description = {
      "Finishes the teardowns that a node's orchestrator could not, and says why when it cannot either.",
      "It never deletes through a mount, never touches a live sandbox, and does nothing when it cannot know.",
      ""
    },
    footer = {
      "",
      "Examples:",
      "  sandsweep scan                 what is left behind on this node, and who holds it",
      "  sandsweep clean --dry-run      what clean would do about it",
      "  sandsweep why /mnt/data        who keeps this mount busy",
      "",
      "Exit codes: 0 nothing due is left; 1 something is; 2 wrong usage, configuration or path; 3 cannot know."
    })
public final class Main {

  private static final Map<String, Supplier<Object>> COMMANDS = commands();

  /** These also run where the native library does not load. */
  private static final Set<String> OFF_NODE = Set.of("status", "completion");

  private static final Set<String> ONLY_LOOK = Set.of("why", "scan");

  private Main() {}

  private static Map<String, Supplier<Object>> commands() {
    var commands = new LinkedHashMap<String, Supplier<Object>>();
    commands.put("run", RunCommand::new);
    commands.put("scan", ScanCommand::new);
    commands.put("clean", CleanCommand::new);
    commands.put("keep", KeepCommand::new);
    commands.put("release", ReleaseCommand::new);
    commands.put("why", WhyCommand::new);
    commands.put("plan", PlanCommand::new);
    commands.put("holders", HoldersCommand::new);
    commands.put("rm", RmCommand::new);
    commands.put("quarantine", QuarantineCommand::new);
    commands.put("history", HistoryCommand::new);
    commands.put("logs", LogsCommand::new);
    commands.put("volumes", VolumesCommand::new);
    commands.put("doctor", DoctorCommand::new);
    commands.put("bundle", BundleCommand::new);
    commands.put("status", StatusCommand::new);
    commands.put("completion", CompletionCommand::new);
    return commands;
  }

  public static void main(String[] args) {
    Program.prepare();
    if (args.length > 0 && COMMANDS.containsKey(args[0]) && !OFF_NODE.contains(args[0])) {
      var unused =
          Threads.meanwhile(
              () -> Host.bindSystemCalls() && !ONLY_LOOK.contains(args[0]) && Posix.bind());
    }
    Program.exit(
        Program.run(
            commandLine(args.length == 0 ? "" : args[0]), Arguments.exact(args), Main::call));
  }

  /** With every command, unless {@code only} names one. */
  static CommandLine commandLine(String only) {
    return Converters.register(Program.commandLine(new Main(), COMMANDS, only));
  }

  private static int call(CommandLine parsed, Callable<?> command) throws Exception {
    if (!OFF_NODE.contains(parsed.getCommandName())) {
      requireKernel(System.getProperty("os.version"));
    }
    try {
      OptionSources.apply(parsed, System.getenv());
      return (Integer) command.call();
    } catch (NewerFormatException | DamagedFileException unreadable) {
      return Program.fail(Exit.CANNOT_KNOW, unreadable.getMessage());
    } catch (Selection.NoSuchSandboxException wrongInput) {
      return Program.fail(Exit.USAGE, wrongInput.getMessage());
    }
  }

  private static void requireKernel(String release) {
    if (KernelVersion.OLDEST.isNewerThan(release)) {
      throw new Exit.Failure(
          Exit.USAGE,
          "it takes Linux " + KernelVersion.OLDEST + " or later, and this is " + release);
    }
  }
}

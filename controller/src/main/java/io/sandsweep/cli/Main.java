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
import io.sandsweep.orchestrator.kubernetes.agents.ObjectReader;
import io.sandsweep.plugin.Plugin;
import io.sandsweep.plugin.status.StatusCommand;
import io.sandsweep.reconcile.Selection;
import io.sandsweep.store.DamagedFileException;
import io.sandsweep.store.NewerFormatException;
import io.sandsweep.util.Threads;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Version;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParameterException;

/**
 * The entry point: parses, runs one command, and turns every failure into one line and an exit
 * code.
 */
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
  /** The launcher sets this when it is called as {@code kubectl-sandsweep}. */
  private static final boolean IS_PLUGIN = Boolean.getBoolean("sandsweep.plugin");

  /** A command's model costs start-up time, so only the one that was named is built. */
  private static final Map<String, Supplier<Object>> COMMANDS =
      IS_PLUGIN ? Plugin.commands() : commands();

  /** These also run where the native library does not load. */
  private static final Set<String> OFF_NODE =
      IS_PLUGIN ? COMMANDS.keySet() : Set.of("status", "completion");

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
    // picocli would otherwise load Groovy's, JDBC's and java.time's classes, to see if they exist.
    System.setProperty("picocli.disable.closures", "true");
    System.setProperty("picocli.converters.excludes", "java\\.sql\\..*,java\\.time\\..*");
    if (args.length > 0 && COMMANDS.containsKey(args[0]) && !OFF_NODE.contains(args[0])) {
      var unused =
          Threads.meanwhile(
              () -> Host.bindSystemCalls() && !ONLY_LOOK.contains(args[0]) && Posix.bind());
    }
    int exitCode = execute(Arguments.exact(args));
    if (!Output.finish()) {
      exitCode = Exit.CANNOT_KNOW;
    }
    Runtime.getRuntime().halt(exitCode);
  }

  /** With every command, unless {@code only} names one. */
  static CommandLine commandLine(String only) {
    var line = new CommandLine(IS_PLUGIN ? new Plugin() : new Main());
    COMMANDS.forEach(
        (name, command) -> {
          if (name.equals(only) || !COMMANDS.containsKey(only)) {
            line.addSubcommand(name, command.get());
          }
        });
    return Converters.register(line)
        .setExpandAtFiles(false)
        .setOverwrittenOptionsAllowed(true)
        .setOut(Output.OUT)
        .setErr(Output.ERR);
  }

  private static int execute(String[] args) {
    CommandLine line = commandLine(args.length == 0 ? "" : args[0]);
    try {
      Arguments.requireValues(args);
      if (IS_PLUGIN && args.length > 0) {
        refuseNodeCommand(args[0]);
      }
      CommandLine.ParseResult parsed = line.parseArgs(args);
      if (CommandLine.printHelpIfRequested(parsed)) {
        return Exit.DONE;
      }
      CommandLine last = parsed.asCommandLineList().get(parsed.asCommandLineList().size() - 1);
      if (!(last.getCommand() instanceof Callable<?> command)) {
        throw new ParameterException(
            last, "name a command: " + String.join(", ", last.getSubcommands().keySet()));
      }
      if (!OFF_NODE.contains(args[0])) {
        requireKernel(System.getProperty("os.version"));
      }
      OptionSources.apply(last, System.getenv());
      return (Integer) command.call();
    } catch (ParameterException usage) {
      String command = usage.getCommandLine().getCommandSpec().qualifiedName();
      return fail(Exit.USAGE, usage.getMessage() + " (see " + command + " --help)");
    } catch (Exit.Failure failure) {
      return fail(failure.code(), failure.getMessage());
    } catch (ObjectReader.UnreadableException
        | NewerFormatException
        | DamagedFileException unreadable) {
      return fail(Exit.CANNOT_KNOW, unreadable.getMessage());
    } catch (IOException | Selection.NoSuchSandboxException wrongInput) {
      return fail(Exit.USAGE, wrongInput.getMessage());
    } catch (Exception | LinkageError unexpected) {
      Throwable cause = unexpected.getCause();
      return fail(Exit.CANNOT_KNOW, unexpected + (cause == null ? "" : ", caused by " + cause));
    }
  }

  private static void refuseNodeCommand(String name) {
    if (!COMMANDS.containsKey(name) && commands().containsKey(name)) {
      throw new Exit.Failure(
          Exit.USAGE,
          "the plugin has no command %1$s. Run sandsweep %1$s on the node, or through kubectl exec in sandsweep's pod there"
              .formatted(name));
    }
  }

  private static void requireKernel(String release) {
    if (KernelVersion.OLDEST.isNewerThan(release)) {
      throw new Exit.Failure(
          Exit.USAGE,
          "it takes Linux " + KernelVersion.OLDEST + " or later, and this is " + release);
    }
  }

  private static int fail(int exitCode, @Nullable String message) {
    Output.warn(String.valueOf(message));
    return exitCode;
  }
}

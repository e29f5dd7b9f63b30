package io.sandsweep.util.console;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/**
 * Parses a command line, runs one command, and turns every failure into one line and an exit code.
 */
public final class Program {
  /** Calls a command that has been parsed. */
  public interface Caller {
    int call(CommandLine parsed, Callable<?> command) throws Exception;
  }

  private Program() {}

  /** Call it before picocli is first used. */
  public static void prepare() {
    // picocli would otherwise load Groovy's, JDBC's and java.time's classes, to see if they exist.
    System.setProperty("picocli.disable.closures", "true");
    System.setProperty("picocli.converters.excludes", "java\\.sql\\..*,java\\.time\\..*");
  }

  /** A command's model costs start-up time, so if {@code only} names one, no other is built. */
  public static CommandLine commandLine(
      Object top, Map<String, Supplier<Object>> commands, String only) {
    var line = new CommandLine(top);
    commands.forEach(
        (name, command) -> {
          if (name.equals(only) || !commands.containsKey(only)) {
            line.addSubcommand(name, command.get());
          }
        });
    return line.setExpandAtFiles(false)
        .setOverwrittenOptionsAllowed(true)
        .setOut(Output.out())
        .setErr(Output.err());
  }

  /** Returns the exit code. */
  public static int run(CommandLine line, String[] args, Caller caller) {
    try {
      Arguments.requireValues(args);
      CommandLine.ParseResult parsed = line.parseArgs(Arguments.withHelpAndVersionAsOptions(args));
      if (CommandLine.printHelpIfRequested(parsed)) {
        return Exit.DONE;
      }
      CommandLine last = parsed.asCommandLineList().get(parsed.asCommandLineList().size() - 1);
      if (!(last.getCommand() instanceof Callable<?> command)) {
        throw new ParameterException(
            last, "name a command: " + String.join(", ", last.getSubcommands().keySet()));
      }
      return caller.call(last, command);
    } catch (ParameterException usage) {
      return fail(
          Exit.USAGE,
          describe(usage)
              + " (see "
              + usage.getCommandLine().getCommandSpec().qualifiedName()
              + " --help)");
    } catch (Exit.Failure failure) {
      return fail(failure.code(), failure.getMessage());
    } catch (IOException wrongInput) {
      return fail(Exit.USAGE, wrongInput.getMessage());
    } catch (Exception | LinkageError unexpected) {
      Throwable cause = unexpected.getCause();
      return fail(Exit.CANNOT_KNOW, unexpected + (cause == null ? "" : ", caused by " + cause));
    }
  }

  public static void exit(int exitCode) {
    Runtime.getRuntime().halt(Output.finish() ? exitCode : Exit.CANNOT_KNOW);
  }

  public static int fail(int exitCode, @Nullable String message) {
    Output.warn(String.valueOf(message));
    return exitCode;
  }

  private static String describe(ParameterException usage) {
    if (!(usage instanceof UnmatchedArgumentException unmatched)
        || unmatched.getUnmatched().isEmpty()
        || unmatched.isUnknownOption()
        || usage.getCommandLine().getSubcommands().isEmpty()) {
      return String.valueOf(usage.getMessage());
    }
    String typed = unmatched.getUnmatched().get(0);
    List<String> similar =
        usage.getCommandLine().getSubcommands().keySet().stream()
            .filter(name -> name.startsWith(typed) || editsBetween(name, typed) <= 2)
            .toList();
    return "there is no command '"
        + typed
        + "'"
        + (similar.isEmpty() ? "" : "; did you mean " + String.join(" or ", similar) + "?");
  }

  /** Levenshtein's distance. picocli's own measure finds nothing for "wyh". */
  private static int editsBetween(String one, String other) {
    int[] row = IntStream.rangeClosed(0, other.length()).toArray();
    for (int i = 1; i <= one.length(); i++) {
      int[] above = row.clone();
      row[0] = i;
      for (int j = 1; j <= other.length(); j++) {
        row[j] =
            Math.min(
                Math.min(above[j], row[j - 1]) + 1,
                above[j - 1] + (one.charAt(i - 1) == other.charAt(j - 1) ? 0 : 1));
      }
    }
    return row[other.length()];
  }
}

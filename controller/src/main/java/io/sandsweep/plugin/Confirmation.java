package io.sandsweep.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sandsweep.util.Text;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Locale;
import java.util.Set;
import picocli.CommandLine.Option;

/** Stands between a plan and the change. Anything but a clear yes is a no. */
final class Confirmation {
  @Option(
      names = {"-y", "--yes"},
      description = "Do not ask before the change.")
  boolean yes;

  @Option(names = "--dry-run", description = "Show the plan, and change nothing.")
  boolean dryRun;

  /** JSON is one document, so there is no place in it for a plan that a person then confirms. */
  void check(Output output) {
    if (output.isJson() && !yes && !dryRun) {
      throw new Exit.Failure(Exit.USAGE, "with -o json, pass --dry-run or --yes");
    }
  }

  /** Call it once the plan has been printed. */
  boolean allows(String question) throws IOException {
    if (dryRun || yes) {
      Output.flush();
      return !dryRun;
    }
    Output.OUT.flush();
    Output.ERR.append(Text.inert(question)).append(" [y/N] ").flush();
    String answer = new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine();
    if (answer != null && Set.of("y", "yes").contains(answer.strip().toLowerCase(Locale.ROOT))) {
      return true;
    }
    if (answer == null) {
      Output.ERR.println();
    }
    Output.warn("nothing was changed; answer y, or pass --yes");
    return false;
  }

  /** For a command that was not allowed to go on: a dry run did all that it was asked to. */
  int exitCodeWithoutChange() {
    return dryRun ? Exit.DONE : Exit.SOMETHING_LEFT;
  }
}

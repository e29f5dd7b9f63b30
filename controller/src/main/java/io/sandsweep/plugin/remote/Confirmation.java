package io.sandsweep.plugin.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sandsweep.util.Text;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Progress;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Locale;
import java.util.Set;
import picocli.CommandLine.Option;

/** Stands between a plan and the change. Anything but a clear yes is a no. */
public final class Confirmation {
  private final BufferedReader answers =
      new BufferedReader(new InputStreamReader(System.in, UTF_8));

  @Option(
      names = {"-y", "--yes"},
      description = "Make the change without asking.")
  boolean yes;

  @Option(names = "--dry-run", description = "Show the plan, and change nothing.")
  boolean dryRun;

  /** JSON is one document, so there is no place in it for a plan that a person then confirms. */
  public void check(Output output) {
    if (output.isJson() && !yes && !dryRun) {
      throw new Exit.Failure(Exit.USAGE, "with -o json or yaml, pass --dry-run or --yes");
    }
  }

  /** Call it once the plan has been printed. */
  public boolean allows(String question) throws IOException {
    if (dryRun || yes) {
      Output.flush();
      return !dryRun;
    }
    boolean allowed = isAnsweredYes(question);
    if (!allowed) {
      Output.warn("nothing was changed; answer y, or pass --yes");
    }
    return allowed;
  }

  public boolean isDryRun() {
    return dryRun;
  }

  /** For a further change, which {@code --yes} does not cover. */
  public boolean personAllows(String question) throws IOException {
    return !yes && !dryRun && isAnsweredYes(question);
  }

  private boolean isAnsweredYes(String question) throws IOException {
    Output.out().flush();
    Output.err().append(Text.inert(question)).append(" [y/N] ").flush();
    String answer = answers.readLine();
    if (answer == null || !Progress.isTerminal(0)) {
      Output.err().println();
    }
    return answer != null && Set.of("y", "yes").contains(answer.strip().toLowerCase(Locale.ROOT));
  }

  /** For a command that was not allowed to go on: a dry run did all that it was asked to. */
  public int exitCodeWithoutChange() {
    return dryRun ? Exit.DONE : Exit.SOMETHING_LEFT;
  }
}

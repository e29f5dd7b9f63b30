package io.sandsweep.cli;

import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    description = "Print a completion script for bash or zsh.",
    footer = {"", "Example:", "  source <(sandsweep completion)"})
final class CompletionCommand implements Callable<Integer> {

  @Parameters(
      paramLabel = "SHELL",
      arity = "0..1",
      description = "bash or zsh; one script serves both.")
  String shell = "bash";

  @Override
  public Integer call() {
    if (!Set.of("bash", "zsh").contains(shell)) {
      throw new Exit.Failure(Exit.USAGE, "there is completion for bash and zsh, not for " + shell);
    }
    Output.out().print(picocli.AutoComplete.bash("sandsweep", Main.commandLine("")));
    return Exit.DONE;
  }
}

package io.sandsweep.plugin.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sandsweep.util.console.Exit;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The kubectl on the PATH. {@code flags} are those of its global flags that the operator gave. */
public record Kubectl(List<String> flags) {
  /** Its standard input is a pipe, unless it is told to share the plugin's. */
  Process start(boolean sharesInput, List<String> arguments) {
    var words = new ArrayList<>(List.of("kubectl"));
    words.addAll(flags);
    words.addAll(arguments);
    try {
      return new ProcessBuilder(words)
          .redirectInput(sharesInput ? Redirect.INHERIT : Redirect.PIPE)
          .start();
    } catch (IOException missing) {
      throw new Exit.Failure(
          Exit.USAGE,
          "cannot run kubectl, which makes the requests to the cluster. Put it on your PATH");
    }
  }

  /** The last value that was given for a flag such as {@code --context}. */
  Optional<String> flag(String name) {
    return flags.stream()
        .filter(it -> it.startsWith(name + "="))
        .map(it -> it.substring(name.length() + 1))
        .reduce((earlier, later) -> later);
  }

  /**
   * For a kubectl that ended before it made any request, as it does when it cannot use the
   * kubeconfig.
   */
  static Exit.Failure failureOf(Process kubectl) throws IOException {
    String said = new String(kubectl.getErrorStream().readAllBytes(), UTF_8);
    return new Exit.Failure(
        Exit.USAGE, "kubectl says: " + said.strip().replaceAll("\\s*\n\\s*", " "));
  }
}

package io.sandsweep.model;

import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A command for an operator to run. A workload chooses many of the names in it, so only words that
 * need no quoting are allowed: see {@link #isPlainWord}.
 */
public sealed interface CommandLine {
  Pattern PLAIN_WORD = Pattern.compile("[\\w/][\\w@:./~-]{0,1000}");

  /** For a root shell on the node. */
  record Shell(String line) implements CommandLine {}

  /** For wherever kubectl runs. */
  record Kubectl(String line) implements CommandLine {}

  /**
   * One of sandsweep's own, which the plugin offers too.
   *
   * @param plugin its arguments for the plugin, given the node's name
   */
  record Sandsweep(String onNode, UnaryOperator<String> plugin) implements CommandLine {}

  /** Lists the node's quarantine. */
  static CommandLine listQuarantine() {
    return new Sandsweep("quarantine list", node -> "quarantine list --node " + node);
  }

  static CommandLine listHolders() {
    return new Sandsweep("holders", node -> "holders");
  }

  /** Shows all that is known of a pod, given its {@link #podArguments}, or else of the node. */
  static CommandLine explain(@Nullable String pod) {
    return new Sandsweep("scan", node -> "why " + (pod == null ? "node/" + node : pod));
  }

  /** As it is typed. {@code node} is null for a shell on the node itself. */
  default String spell(@Nullable String node) {
    if (this instanceof Sandsweep own) {
      return node == null
          ? "sandsweep " + own.onNode()
          : "kubectl sandsweep " + own.plugin().apply(node);
    }
    return this instanceof Kubectl kubectl ? "kubectl " + kubectl.line() : ((Shell) this).line();
  }

  static boolean isPlainWord(String word) {
    return PLAIN_WORD.matcher(word).matches();
  }

  /** "-n shop db-0", for "shop/db-0". Empty for anything that the API would not allow as a name. */
  static Optional<String> podArguments(String pod) {
    return Optional.of(pod)
        .filter(name -> name.matches("[a-z0-9][a-z0-9-]*/[a-z0-9][a-z0-9.-]*"))
        .map(name -> "-n " + name.replace('/', ' '));
  }

  static Optional<CommandLine> shell(String command, String lastWord) {
    return isPlainWord(lastWord)
        ? Optional.of(new Shell(command + " " + lastWord))
        : Optional.empty();
  }
}

package io.sandsweep.e2e.cluster;

import io.sandsweep.e2e.deploy.Checkout;
import java.util.List;
import java.util.regex.Pattern;

/** A command of docs/tutorial.md, with the exit code and the answers that the page gives it. */
record TutorialStep(String command, int exitCode, String answers) {
  /** A line with the node's prompt, and then all up to the next prompt or the block's end. */
  private static final Pattern TRANSCRIPT =
      Pattern.compile("(?ms)^node-1# (.+?)(?: +# exits with (\\d))?$(.*?)(?=^node-1# |^```)");

  private static final Pattern YES = Pattern.compile("(?m)\\[y/N] y$");

  static List<TutorialStep> readAll() {
    return TRANSCRIPT
        .matcher(Checkout.read("docs/tutorial.md"))
        .results()
        .map(
            it ->
                new TutorialStep(
                    it.group(1),
                    it.group(2) == null ? 0 : Integer.parseInt(it.group(2)),
                    "y\n".repeat((int) YES.matcher(it.group(3)).results().count())))
        .toList();
  }
}

package io.sandsweep.orchestrator.kubernetes.events;

import io.sandsweep.model.Subject;
import io.sandsweep.sandbox.NodeCommand;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Gives an event's reader, who has kubectl and no shell on the node, commands that they can run.
 *
 * @param subject null if the event is about the node
 */
record LaptopCommands(String node, @Nullable Subject subject) {
  private static final String PLUGIN = "kubectl sandsweep ";
  private static final String RUN = "run: " + PLUGIN;

  /** A gone pod's name comes from a directory's, and must not bring shell syntax with it. */
  private static final Pattern POD = Pattern.compile("([a-z0-9][a-z0-9-]*)/([a-z0-9][a-z0-9.-]*)");

  /** Puts the plugin's command in place of each {@link NodeCommand} that has one. */
  String in(String text) {
    String replaced =
        text.replace(NodeCommand.SCAN, RUN + "why node/" + node)
            .replace(NodeCommand.QUARANTINE_LIST, RUN + "quarantine list --node " + node)
            .replace(
                NodeCommand.RELEASE,
                RUN + "release --node " + node + " pv/NAME, for the volume with that handle");
    Optional<String> pod = pod();
    if (subject == null || pod.isEmpty()) {
      return replaced;
    }
    return Pattern.compile(
            Pattern.quote(NodeCommand.CLEAN)
                + "((?: --now| --allow [a-z]+)*) "
                + Pattern.quote(subject.id()))
        .matcher(replaced)
        .replaceAll(
            match ->
                Matcher.quoteReplacement(
                    RUN + "clean --node " + node + match.group(1) + " " + pod.get()));
  }

  /** The command that tells more, unless the text has one already. */
  String after(String text) {
    // Once a pod has left the API, its name may be its successor's.
    String target = pod().filter(it -> subject != null && subject.listed()).orElse("node/" + node);
    return text.contains(PLUGIN) ? "" : "See: " + PLUGIN + "why " + target;
  }

  private Optional<String> pod() {
    return Optional.ofNullable(subject)
        .map(it -> POD.matcher(it.name()))
        .filter(Matcher::matches)
        .map(name -> "-n " + name.group(1) + " " + name.group(2));
  }
}

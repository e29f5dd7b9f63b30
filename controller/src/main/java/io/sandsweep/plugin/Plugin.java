package io.sandsweep.plugin;

import io.sandsweep.plugin.status.StatusCommand;
import io.sandsweep.plugin.why.WhyCommand;
import io.sandsweep.util.console.Version;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** The commands that the launcher has under the name {@code kubectl-sandsweep}. */
@Command(
    name = "kubectl sandsweep",
    mixinStandardHelpOptions = true,
    versionProvider = Version.class,
    scope = CommandLine.ScopeType.INHERIT,
    sortOptions = false,
    abbreviateSynopsis = true,
    usageHelpWidth = 100,
    description = {
      "Asks sandsweep's pod on each node, through pods/exec and with your own credentials.",
      ""
    },
    footer = {
      "",
      "Examples:",
      "  kubectl sandsweep status               what is stuck, anywhere",
      "  kubectl sandsweep why -n shop db-0     from the pod to its volume to the holder",
      "  kubectl sandsweep clean -n shop db-0   finish its teardown, after showing the plan",
      "",
      "Exit codes: 0 nothing is left; 1 something is; 2 wrong usage; 3 cannot know, or a node did not answer."
    })
public final class Plugin {
  public static Map<String, Supplier<Object>> commands() {
    var commands = new LinkedHashMap<String, Supplier<Object>>();
    commands.put("status", StatusCommand::new);
    commands.put("why", WhyCommand::new);
    commands.put("clean", CleanCommand::new);
    commands.put("keep", KeepCommand::new);
    commands.put("release", ReleaseCommand::new);
    commands.put("quarantine", QuarantineCommand::new);
    commands.put("plan", ClusterPlanCommand::new);
    commands.put("holders", ClusterHoldersCommand::new);
    commands.put("doctor", ClusterDoctorCommand::new);
    commands.put("bundle", ClusterBundleCommand::new);
    return commands;
  }
}

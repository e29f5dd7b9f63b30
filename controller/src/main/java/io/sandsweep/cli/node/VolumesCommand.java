package io.sandsweep.cli.node;

import io.sandsweep.cli.config.NodeOptions;
import io.sandsweep.linux.proc.Capability;
import io.sandsweep.orchestrator.mesos.MesosOptions;
import io.sandsweep.orchestrator.mesos.PersistentVolume;
import io.sandsweep.orchestrator.mesos.VolumeInventory;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Table;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    description =
        "List a Mesos agent's persistent volumes, or print the commands that recover or release one. Changes nothing.",
    footer = {
      "",
      "Examples:",
      "  sandsweep volumes --marathon http://marathon.mesos:8080",
      "  sandsweep volumes 'shop_db#data#6f1c...'"
    })
public final class VolumesCommand implements Callable<Integer> {

  private record Volumes(int version, List<PersistentVolume> volumes) {}

  @Parameters(
      paramLabel = "ID",
      arity = "0..1",
      description = "The persistence id of the volume whose commands you want.")
  @Nullable String id;

  @Mixin Output output;
  @Mixin NodeOptions options;

  @Override
  public Integer call() throws IOException {
    if (!(options.chosenOrchestrator() instanceof MesosOptions mesos)) {
      throw new Exit.Failure(Exit.USAGE, "volumes needs --orchestrator mesos");
    }
    ThisNode node = ThisNode.open(options, Capability.DAC_OVERRIDE);
    List<PersistentVolume> volumes;
    try {
      volumes =
          mesos.volumes(node.layout()).take(node.host()).stream()
              .filter(volume -> id == null || volume.id().equals(id))
              .toList();
    } catch (VolumeInventory.UnknownException unknown) {
      throw new Exit.Failure(Exit.CANNOT_KNOW, "cannot list the volumes: " + unknown.getMessage());
    }
    if (id != null && volumes.isEmpty()) {
      throw new Exit.Failure(
          Exit.USAGE,
          "no volume here has the id '" + id + "'. To list the ids, run `sandsweep volumes`");
    }
    output.print(
        new Volumes(Output.VERSION, volumes),
        id == null ? () -> list(volumes) : () -> volumes.forEach(VolumesCommand::wayOut));
    return Exit.DONE;
  }

  private static void list(List<PersistentVolume> volumes) {
    if (volumes.isEmpty()) {
      Output.line("This agent has no persistent volumes.");
      return;
    }
    var table = new Table("VOLUME", "APP", "STATE", "SIZE");
    for (PersistentVolume volume : volumes) {
      table.row(volume.id(), volume.app(), volume.state().label(), size(volume));
      notes(volume).forEach(table::note);
    }
    table.print();
    if (volumes.stream().anyMatch(volume -> !volume.steps().isEmpty())) {
      Output.line("");
      Output.line("To see the commands for a volume, run `sandsweep volumes VOLUME`.");
    }
  }

  /** As a script, in which everything but the commands is a comment. */
  private static void wayOut(PersistentVolume volume) {
    Output.line("# " + volume.id() + ": " + volume.state().label() + ", " + size(volume));
    notes(volume).forEach(note -> Output.line("# " + note));
    if (!volume.steps().isEmpty()) {
      Output.line("# Run one step at a time, and stop if one fails.");
    }
    int number = 0;
    boolean warned = false;
    for (PersistentVolume.Step step : volume.steps()) {
      Output.line("");
      if (step.erasesData() && !warned) {
        Output.line("# Stop here, unless the data is no longer wanted.");
        warned = true;
      }
      Output.line(
          "# " + ++number + ". " + step.title() + (step.erasesData() ? ". ERASES THE DATA." : "."));
      Output.line(step.command());
    }
  }

  private static List<String> notes(PersistentVolume volume) {
    return volume.duplicates().isEmpty()
        ? List.of(volume.advice())
        : List.of(volume.advice(), "Duplicates: " + String.join(", ", volume.duplicates()));
  }

  private static String size(PersistentVolume volume) {
    return volume.bytes() == null ? "size unknown" : Output.bytes(volume.bytes());
  }
}

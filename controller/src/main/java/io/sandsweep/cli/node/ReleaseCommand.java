package io.sandsweep.cli.node;

import io.sandsweep.cli.config.NodeOptions;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.model.JournalEntry;
import io.sandsweep.model.Mode;
import io.sandsweep.model.ReleaseResult;
import io.sandsweep.model.ReleaseResult.State;
import io.sandsweep.model.print.ReleasePrinter;
import io.sandsweep.orchestrator.kubernetes.KubernetesOptions;
import io.sandsweep.orchestrator.kubernetes.release.StagedVolume;
import io.sandsweep.orchestrator.kubernetes.release.VolumeRelease;
import io.sandsweep.reconcile.observe.Surveyor;
import io.sandsweep.report.Logging;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.store.Journal;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Progress;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.BiFunction;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Have its CSI driver unstage a volume that the kubelet has forgotten.",
      "It refuses unless the Node is cordoned, no pod has a record or a bind of the volume, nothing has its files open, and volumesInUse does not name it."
    },
    footer = {
      "",
      "Examples:",
      "  sandsweep release --dry-run vol-0a1b2c3d",
      "  sandsweep release --mode clean vol-0a1b2c3d"
    })
public final class ReleaseCommand implements Callable<Integer> {

  @Parameters(
      paramLabel = "VOLUME",
      description = "Its handle, its staging path, or its name as volumesInUse would spell it.")
  String volume;

  @Option(names = "--dry-run", description = "Make every check, and change nothing.")
  boolean dryRun;

  @Mixin Output output;
  @Mixin NodeOptions options;

  @Override
  public Integer call() throws IOException {
    if (!(options.chosenOrchestrator() instanceof KubernetesOptions kubernetes)) {
      throw new Exit.Failure(Exit.USAGE, "release is for --orchestrator kubernetes");
    }
    Logging.start(options.logFormat, false);
    ThisNode node = ThisNode.openToChange(options);
    Layout layout = node.wholeLayout();
    VolumeRelease release =
        kubernetes.release(node.name(), layout, node.host(), new Surveyor(layout)::survey);
    StagedVolume staged = release.find(volume);
    boolean onlyObserves = !dryRun && options.mode == Mode.OBSERVE;
    ReleaseResult result;
    try (var shown = new Progress(() -> "releasing " + staged.volume().handle())) {
      result =
          describe(
              staged,
              dryRun || onlyObserves
                  ? release.dryRun(staged)
                  : release.release(
                      staged, options.isOnCommandLine("--mode"), () -> journal(node, staged)));
    }
    output.print(
        result,
        () ->
            ReleasePrinter.print(
                result,
                "Volume " + result.handle() + " of driver " + result.driver(),
                "sandsweep scan"));
    if (onlyObserves) {
      Output.warn("the mode is observe, so nothing was changed; add --mode clean");
      return Math.max(ReleasePrinter.exitCode(result), Exit.SOMETHING_LEFT);
    }
    return ReleasePrinter.exitCode(result);
  }

  private static void journal(ThisNode node, StagedVolume staged) throws IOException {
    var entry =
        new JournalEntry(
            Instant.now(),
            staged.volume().handle(),
            staged.uniqueName(),
            "unstage",
            staged.path().toString(),
            "the operator asked for it; the Node is cordoned, no pod has a record or a bind of it, and volumesInUse does not name it",
            Map.of());
    try (Directory state = node.stateDirectory()) {
      IOException failure =
          node.host().call(() -> Journal.open(state).append(List.of(entry))).failure();
      if (failure != null) {
        throw new IOException(
            "nothing is changed until it can be journaled: " + failure.getMessage(), failure);
      }
    }
  }

  private static ReleaseResult describe(StagedVolume staged, VolumeRelease.Result result) {
    BiFunction<State, List<String>, ReleaseResult> as =
        (state, reasons) ->
            new ReleaseResult(
                Output.VERSION,
                staged.volume().driver(),
                staged.volume().handle(),
                staged.path().toString(),
                state,
                reasons);
    if (result instanceof VolumeRelease.Refused refused) {
      return as.apply(State.REFUSED, refused.reasons());
    } else if (result instanceof VolumeRelease.Failed failed) {
      return as.apply(State.FAILED, List.of(failed.why()));
    } else if (result instanceof VolumeRelease.Unknown unknown) {
      return as.apply(State.UNKNOWN, List.of(unknown.why()));
    } else if (result instanceof VolumeRelease.Contested contested) {
      return as.apply(State.CONTESTED, contested.signs());
    }
    return as.apply(
        result instanceof VolumeRelease.Possible ? State.POSSIBLE : State.RELEASED, List.of());
  }
}

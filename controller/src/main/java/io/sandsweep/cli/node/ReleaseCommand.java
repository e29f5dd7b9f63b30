package io.sandsweep.cli.node;

import io.sandsweep.cli.config.NodeOptions;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.model.JournalEntry;
import io.sandsweep.model.Mode;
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

  private record Document(
      int version,
      String driver,
      String handle,
      String path,
      String result,
      List<String> reasons) {}

  private record Ending(String result, int exitCode, String sentence, List<String> reasons) {
    static Ending of(VolumeRelease.Result result) {
      if (result instanceof VolumeRelease.Possible) {
        return new Ending("possible", Exit.DONE, "would be unstaged.", List.of());
      } else if (result instanceof VolumeRelease.Refused refused) {
        return new Ending("refused", Exit.SOMETHING_LEFT, "is left alone:", refused.reasons());
      } else if (result instanceof VolumeRelease.Failed failed) {
        return new Ending("failed", Exit.SOMETHING_LEFT, "is not released:", List.of(failed.why()));
      } else if (result instanceof VolumeRelease.Unknown unknown) {
        return new Ending("unknown", Exit.CANNOT_KNOW, "cannot be judged:", List.of(unknown.why()));
      } else if (result instanceof VolumeRelease.Contested contested) {
        return new Ending(
            "contested",
            Exit.SOMETHING_LEFT,
            "may have been wanted while its driver unstaged it. A pod that got it meanwhile may write to the node's own disk: run sandsweep scan, and look for VolumeNotStaged.",
            contested.signs());
      }
      return new Ending("released", Exit.DONE, "is unstaged.", List.of());
    }
  }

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
    Ending ending;
    try (var shown = new Progress(() -> "releasing " + staged.volume().handle())) {
      ending =
          Ending.of(
              dryRun || onlyObserves
                  ? release.dryRun(staged)
                  : release.release(
                      staged, options.isOnCommandLine("--mode"), () -> journal(node, staged)));
    }
    print(staged, ending);
    if (onlyObserves) {
      Output.warn("the mode is observe, so nothing was changed; add --mode clean");
      return Math.max(ending.exitCode, Exit.SOMETHING_LEFT);
    }
    return ending.exitCode;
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

  private void print(StagedVolume staged, Ending ending) {
    String driver = staged.volume().driver();
    String handle = staged.volume().handle();
    output.print(
        new Document(
            Output.VERSION,
            driver,
            handle,
            staged.path().toString(),
            ending.result,
            ending.reasons),
        () -> {
          Output.line("Volume " + handle + " of driver " + driver + " " + ending.sentence);
          ending.reasons.forEach(reason -> Output.line("  " + reason));
        });
  }
}

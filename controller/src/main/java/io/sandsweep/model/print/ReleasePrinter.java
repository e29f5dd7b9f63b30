package io.sandsweep.model.print;

import io.sandsweep.model.ReleaseResult;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;

/** A {@link ReleaseResult} for people, and its exit code. */
public final class ReleasePrinter {
  private ReleasePrinter() {}

  /**
   * {@code volume} begins the sentence, and {@code scan} is the command that shows the node's
   * findings.
   */
  public static void print(ReleaseResult release, String volume, String scan) {
    String outcome =
        switch (release.result()) {
          case POSSIBLE -> "would be unstaged from " + release.path() + ".";
          case RELEASED -> "is unstaged.";
          case REFUSED -> "is left alone:";
          case FAILED -> "is not released:";
          case CONTESTED ->
              "may have been wanted while its driver unstaged it. A pod that got it meanwhile may write to the node's own disk: run "
                  + scan
                  + ", and look for VolumeNotStaged.";
          case UNKNOWN -> "cannot be judged:";
        };
    Output.line(volume + " " + outcome);
    release.reasons().forEach(reason -> Output.line("  " + reason));
  }

  public static int exitCode(ReleaseResult release) {
    return switch (release.result()) {
      case POSSIBLE, RELEASED -> Exit.DONE;
      case REFUSED, FAILED, CONTESTED -> Exit.SOMETHING_LEFT;
      case UNKNOWN -> Exit.CANNOT_KNOW;
    };
  }
}

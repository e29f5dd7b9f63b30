package io.sandsweep.model.print;

import io.sandsweep.model.LeftPath;
import io.sandsweep.model.quarantine.PurgeResult;
import io.sandsweep.model.quarantine.RestoreResult;
import io.sandsweep.util.Text;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import java.util.List;

/** What {@code quarantine restore} and {@code purge} have done, and their exit codes. */
public final class QuarantinePrinter {
  private QuarantinePrinter() {}

  public static void print(RestoreResult result, String directory) {
    result
        .left()
        .forEach(left -> Output.line("not restored: " + left.path() + ": " + left.reason()));
    Output.line(
        "Restored %s to %s. The entry stays until it is purged."
            .formatted(Text.count(result.restored(), "file"), directory));
  }

  public static void print(PurgeResult result) {
    result.purged().forEach(name -> Output.line("purged " + name));
    result.left().forEach(left -> Output.line("left " + left.path() + ": " + left.reason()));
  }

  public static int exitCode(List<LeftPath> left) {
    return left.isEmpty() ? Exit.DONE : Exit.SOMETHING_LEFT;
  }
}

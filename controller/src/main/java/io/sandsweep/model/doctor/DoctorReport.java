package io.sandsweep.model.doctor;

import io.sandsweep.util.Text;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Table;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What {@code doctor} answers for one node. These fields are JSON that stays compatible.
 *
 * @param controller null if none answered
 */
public record DoctorReport(
    int version, String node, List<Check> checks, @Nullable ControllerHealth controller) {

  public DoctorReport {
    checks = List.copyOf(checks);
  }

  public boolean passes() {
    return checks.stream().noneMatch(Check::hasFailed);
  }

  public void print() {
    var table = new Table("CHECK", "RESULT", "DETAIL");
    for (Check check : checks) {
      table.row(check.name(), check.result().label(), check.detail());
      if (check.fix() != null) {
        table.note("Fix: " + check.fix());
      }
    }
    table.print();
    Output.line("");
    long failed = checks.stream().filter(Check::hasFailed).count();
    Output.line(
        (failed == 0 ? "No check" : Text.count(failed, "check")) + " failed on " + node + ".");
  }
}

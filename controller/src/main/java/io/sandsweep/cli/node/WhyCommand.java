package io.sandsweep.cli.node;

import static java.util.Objects.requireNonNullElse;

import io.sandsweep.cli.config.NodeOptions;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.linux.proc.HolderQuery;
import io.sandsweep.linux.proc.StorageServices;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.Report;
import io.sandsweep.model.ReportFilter;
import io.sandsweep.model.print.ReportPrinter;
import io.sandsweep.model.text.HolderText;
import io.sandsweep.model.text.Reader;
import io.sandsweep.sandbox.HolderTracer;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.util.Durations;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Table;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    description =
        "Show what keeps a mount, a directory or a cgroup busy, in any mount namespace. For a path, it needs no access to the API.",
    footer = {
      "",
      "Examples:",
      "  sandsweep why /mnt/data",
      "  sandsweep why shop/db-0",
      "  sandsweep why /sys/fs/cgroup/kubepods.slice -o json"
    })
public final class WhyCommand implements Callable<Integer> {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private record WhyResult(
      int version,
      String path,
      String kind,
      List<Report.HolderView> holders,
      List<Integer> hiddenPids,
      List<String> unreadNamespaces) {}

  @Parameters(
      paramLabel = "PATH",
      description =
          "A mount point, a directory or a cgroup. If there is no such path, it is taken for a pod's namespace/name.")
  HostPath path;

  @Mixin Output output;
  @Mixin NodeOptions options;

  @Override
  public Integer call() throws IOException, InterruptedException {
    ThisNode node = ThisNode.openToLook(options);
    Layout layout = node.anyLayout();
    WhyResult answer;
    try {
      answer =
          node.host()
              .start("why", () -> answer(HolderQuery.into(path), layout))
              .get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    } catch (ExecutionException failure) {
      if (failure.getCause() instanceof SystemCallException missing
          && missing.is(Errno.ENOENT)
          && !path.isAbsolute()
          && SandboxNames.isName(path.toString())) {
        return aboutASandbox(missing);
      }
      throw new IOException(
          failure.getCause() instanceof IOException io ? io.getMessage() : failure.getMessage(),
          failure);
    } catch (TimeoutException hung) {
      throw new Exit.Failure(
          Exit.CANNOT_KNOW,
          "the search did not finish in "
              + Durations.format(PATIENCE)
              + ": a mount on the way to "
              + path
              + " may be hung");
    }
    output.print(answer, () -> forPeople(answer, layout));
    if (!answer.hiddenPids.isEmpty()) {
      Output.warn("the kernel does not show what these processes hold: " + answer.hiddenPids);
    }
    answer.unreadNamespaces.forEach(
        keeper -> Output.warn("this mount namespace could not be searched: " + keeper));
    if (!answer.holders.isEmpty()) {
      return Exit.SOMETHING_LEFT;
    }
    return answer.hiddenPids.isEmpty() && answer.unreadNamespaces.isEmpty()
        ? Exit.DONE
        : Exit.CANNOT_KNOW;
  }

  private int aboutASandbox(IOException noSuchPath) throws IOException {
    Report report;
    try {
      report = CurrentReport.of(options, new ReportFilter(List.of(path.toString()), List.of()));
    } catch (IOException noOrchestrator) {
      throw noSuchPath;
    }
    if (report.known() && report.sandboxes().isEmpty() && report.findings().isEmpty()) {
      throw new IOException(noSuchPath.getMessage() + ", and no pod on this node has that name");
    }
    return new ReportPrinter(report, true).print(output);
  }

  private static WhyResult answer(HolderQuery inquiry, Layout layout) throws IOException {
    Map<String, String> names = inquiry.holders().isEmpty() ? Map.of() : layout.names();
    var tracer = new HolderTracer(layout, names::get);
    Reader reader = Reader.onNode(layout.platform());
    List<Holder> holders =
        inquiry.holders().isEmpty()
            ? List.of()
            : new StorageServices(MountTable.read()).identify(inquiry.holders());
    return new WhyResult(
        Output.VERSION,
        inquiry.path().toString(),
        inquiry.kind().name().toLowerCase(Locale.ROOT),
        tracer.trace(holders).stream().map(holder -> HolderText.view(holder, reader)).toList(),
        inquiry.hidden(),
        inquiry.unread().stream()
            .map(keeper -> HolderText.describe(tracer.trace(keeper), reader))
            .toList());
  }

  private static void forPeople(WhyResult answer, Layout layout) {
    if (answer.holders.isEmpty()) {
      Output.line("Nothing holds the " + answer.kind + " " + answer.path + ".");
      if (!answer.kind.equals("cgroup")) {
        Output.line("sandsweep searched " + HolderText.SEARCHED + ", overlays and other mounts.");
      }
      return;
    }
    var table = new Table("PID", "COMMAND", layout.noun().toUpperCase(Locale.ROOT), "HOW", "WHAT");
    for (Report.HolderView holder : answer.holders) {
      table.row(
          holder.pid() == 0 ? "" : Integer.toString(holder.pid()),
          holder.command(),
          requireNonNullElse(holder.sandbox(), ""),
          holder.how(),
          holder.path() + (holder.detail() == null ? "" : ", " + holder.detail()));
    }
    table.print();
    Output.line("");
    answer.holders.stream()
        .map(holder -> holder.how() + ": " + holder.remedy())
        .distinct()
        .forEach(Output::line);
  }
}

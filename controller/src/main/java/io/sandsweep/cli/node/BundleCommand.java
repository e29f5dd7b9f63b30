package io.sandsweep.cli.node;

import io.sandsweep.cli.bundle.BundleCollector;
import io.sandsweep.cli.config.NodeOptions;
import io.sandsweep.model.JournalEntry;
import io.sandsweep.model.Report;
import io.sandsweep.model.bundle.Bundle;
import io.sandsweep.model.print.BundlePrinter;
import io.sandsweep.orchestrator.kubernetes.KubernetesOptions;
import io.sandsweep.reconcile.Selection;
import io.sandsweep.reconcile.Settings;
import io.sandsweep.reconcile.observe.Surveyor;
import io.sandsweep.store.Journal;
import io.sandsweep.util.console.ArchiveOutput;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    description =
        "Write an archive for a vendor: what to change, and the evidence from one pod. It contains no secret, environment or file content.",
    footer = {
      "",
      "Examples:",
      "  sandsweep bundle shop/db-0",
      "  sandsweep bundle shop/db-0 --file - >db-0.tar.gz"
    })
public final class BundleCommand implements Callable<Integer> {
  private static final int MAX_STEPS = 500;

  @Parameters(paramLabel = "ID", description = "The pod or allocation, by its name or its id.")
  String subject = "";

  @Mixin ArchiveOutput destination;
  @Mixin Output output;
  @Mixin NodeOptions options;

  @Override
  public Integer call() throws IOException {
    Settings settings = options.settings(RunCommand.DEFAULT_GRACE, false, Settings.Role.ON_REQUEST);
    Report report = ScanCommand.scan(options, settings, new Selection(Set.of()));
    ThisNode node = ThisNode.openToLook(options);
    var collector =
        new BundleCollector(
            node.host(),
            node.host().call(new Surveyor(node.layout())::survey),
            report,
            options.chosenOrchestrator() instanceof KubernetesOptions kubernetes
                ? kubernetes.probe(node.name())
                : null);
    Bundle bundle = collector.collect(subject, options.orchestrator, journal(node, collector));
    if (bundle.sandboxes().isEmpty() && bundle.journal().isEmpty()) {
      throw new Exit.Failure(
          report.known() ? Exit.USAGE : Exit.CANNOT_KNOW,
          "there is no "
              + node.layout().noun()
              + " "
              + subject
              + " on this node or in its journal");
    }
    return BundlePrinter.deliver(bundle, destination, output);
  }

  private Deque<JournalEntry> journal(ThisNode node, BundleCollector collector) {
    Deque<JournalEntry> newest = new ArrayDeque<>();
    try {
      node.readState(
          state -> {
            Journal.read(state, entry -> keep(entry, newest, collector));
            return newest;
          });
    } catch (IOException unreadable) {
      collector.noteMissing("the journal, which could not be read. For the reason, run history");
    }
    return newest;
  }

  private void keep(JournalEntry entry, Deque<JournalEntry> newest, BundleCollector collector) {
    if (subject.equals(entry.id()) || subject.equals(entry.name())) {
      newest.add(entry);
      if (newest.size() > MAX_STEPS) {
        newest.remove();
        collector.noteMissing("journal steps before the last " + MAX_STEPS);
      }
    }
  }
}

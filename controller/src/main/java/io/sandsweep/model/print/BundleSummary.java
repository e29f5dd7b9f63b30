package io.sandsweep.model.print;

import static java.util.Objects.requireNonNullElse;

import io.sandsweep.model.bundle.Bundle;
import io.sandsweep.model.bundle.Bundle.HolderFacts;
import io.sandsweep.model.bundle.Bundle.SandboxFacts;
import io.sandsweep.model.bundle.MountRow;
import io.sandsweep.model.bundle.Software;
import io.sandsweep.util.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** The page of a bundle that people read. */
final class BundleSummary {
  private final Bundle bundle;
  private final List<String> lines = new ArrayList<>();

  private BundleSummary(Bundle bundle) {
    this.bundle = bundle;
  }

  static String of(Bundle bundle) {
    return new BundleSummary(bundle).summary();
  }

  private String summary() {
    changes();
    Bundle.Versions versions = bundle.versions();
    lines.add("%s on node %s, at %s".formatted(bundle.subject(), bundle.node(), bundle.time()));
    lines.add(
        "sandsweep %s for %s, Java %s, Linux %s on %s"
            .formatted(
                versions.sandsweep(),
                versions.orchestrator(),
                versions.java(),
                versions.kernel(),
                versions.architecture()));
    Software software = versions.kubernetes();
    if (software != null) {
      lines.add(
          "kubelet %s, %s, %s"
              .formatted(software.kubelet(), software.runtime(), software.system()));
    }
    bundle.sandboxes().forEach(this::describe);
    section(
        "Journal",
        bundle.journal().stream()
            .map(it -> "%s %s %s (%s)".formatted(it.time(), it.step(), it.path(), it.reason()))
            .toList());
    section("Missing from this bundle", bundle.missing());
    return lines.stream().map(Text::inert).collect(Collectors.joining("\n", "", "\n"));
  }

  private void changes() {
    lines.add("What to change");
    for (Bundle.Change change : bundle.changes()) {
      lines.add("  " + change.software());
      lines.add("    Problem: " + change.problem());
      lines.add("    Change: " + change.change());
    }
    if (bundle.changes().isEmpty()) {
      lines.add("  sandsweep found no software to blame. The facts below show what is left.");
    }
    lines.add("");
  }

  private void describe(SandboxFacts sandbox) {
    lines.add("");
    lines.add(
        "%s (%s) is %s: %s"
            .formatted(sandbox.name(), sandbox.id(), sandbox.standing(), sandbox.reason()));
    section(
        "Findings",
        sandbox.findings().stream()
            .map(it -> "%s (%s) %s".formatted(it.kind(), it.cause(), it.path()))
            .toList());
    sandbox.holders().forEach(this::describe);
    section("Volume drivers", sandbox.drivers());
    section("Mounts on the host", sandbox.mounts().stream().map(MountRow::line).toList());
    section("Cgroups", sandbox.cgroups());
  }

  private void describe(HolderFacts holder) {
    var facts = new ArrayList<String>();
    facts.add("holds: " + holder.holds());
    facts.add(
        "by: %s %s %s"
            .formatted(holder.how(), holder.path(), requireNonNullElse(holder.detail(), ""))
            .strip());
    if (holder.program() != null) {
      facts.add("program: " + holder.program());
    }
    if (holder.sandbox() != null) {
      facts.add("runs in: " + holder.sandbox());
    }
    holder.images().forEach(it -> facts.add("image: " + it.image() + " " + it.digest()));
    if (holder.unit() != null) {
      facts.add("unit: " + holder.unit());
    }
    holder.mounts().forEach(row -> facts.add("its mount: " + row.line()));
    section(holder.pid() == 0 ? "Holder with no process" : "Holder, pid " + holder.pid(), facts);
  }

  private void section(String title, List<String> items) {
    if (!items.isEmpty()) {
      lines.add("");
      lines.add(title);
      items.forEach(item -> lines.add("  " + item));
    }
  }
}

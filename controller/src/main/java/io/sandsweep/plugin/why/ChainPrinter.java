package io.sandsweep.plugin.why;

import io.sandsweep.model.Reason;
import io.sandsweep.model.Report;
import io.sandsweep.model.Volume;
import io.sandsweep.orchestrator.kubernetes.agents.Workloads.Attachment;
import io.sandsweep.orchestrator.kubernetes.agents.Workloads.PersistentVolume;
import io.sandsweep.orchestrator.kubernetes.agents.Workloads.Pod;
import io.sandsweep.plugin.remote.Reply;
import io.sandsweep.plugin.remote.Target;
import io.sandsweep.util.Durations;
import io.sandsweep.util.Text;
import io.sandsweep.util.console.Output;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;

/** A {@link Chain} for people: each link is indented below the one that it explains. */
record ChainPrinter(Chain chain, List<NextSteps.Step> next) {
  private static final int MOST_SHOWN = 20;

  void print() {
    target();
    chain.relevant().forEach(this::node);
    if (chain.isKnown() && !chain.isStuck()) {
      line(0, "sandsweep sees nothing stuck.");
    }
    for (NextSteps.Step step : next) {
      line(0, "");
      line(0, step.purpose() + ":");
      line(1, "$ " + step.command());
    }
  }

  private void target() {
    Pod pod = chain.pod();
    if (pod != null) {
      line(0, chain.target() + " is " + state(pod));
      if (pod.deadline() != null && !pod.finalizers().isEmpty()) {
        line(1, "has the finalizers " + String.join(", ", pod.finalizers()));
      }
      for (Attachment attachment : chain.attachments()) {
        line(
            1,
            "needs %s, which is still attached to %s (Multi-Attach)"
                .formatted(volume(attachment.volume()), attachment.node()));
      }
    } else if (chain.target().kind() == Target.Kind.POD) {
      line(0, chain.target() + " is not in the API");
    } else if (chain.target().kind() != Target.Kind.NODE) {
      List<String> nodes = chain.attachments().stream().map(Attachment::node).toList();
      line(
          0,
          volume(chain.volumes().get(0).name())
              + " is attached to "
              + (nodes.isEmpty() ? "no node" : String.join(", ", nodes)));
    }
  }

  private String state(Pod pod) {
    String where = pod.node().isEmpty() ? ", on no node yet" : " on " + pod.node();
    Instant deadline = pod.deadline();
    if (deadline == null) {
      return pod.phase() + where;
    }
    return "Terminating"
        + where
        + (chain.podIsOverdue()
            ? ", " + Durations.between(deadline, chain.time()) + " past its grace period"
            : ", within its grace period");
  }

  private void node(Reply<Report> reply) {
    Report report = reply.document();
    boolean wholeNode = chain.target().kind() == Target.Kind.NODE;
    List<Report.SandboxView> shown =
        report.sandboxes().stream()
            .filter(it -> !wholeNode || !it.isWanted() || it.kept())
            .sorted(Comparator.comparing(it -> !it.due()))
            .toList();
    line(
        0,
        "on "
            + reply.node()
            + (wholeNode ? ", among " + Text.count(report.sandboxes().size(), "pod") : "")
            + ":");
    some(1, shown, this::sandbox);
    some(
        1,
        report.findings().stream().filter(finding -> !repeats(finding, shown)).toList(),
        finding ->
            line(
                1,
                finding.kind()
                    + (finding.sandbox() == null ? "" : " (" + finding.sandbox() + ")")
                    + ": "
                    + finding.message()));
  }

  /** Whether it would only name the holders that are shown below its sandbox. */
  private static boolean repeats(Report.FindingView finding, List<Report.SandboxView> shown) {
    return finding.kind().equals(Reason.UNMOUNT_STUCK.label())
        && shown.stream()
            .limit(MOST_SHOWN)
            .filter(finding::isAbout)
            .flatMap(sandbox -> sandbox.mounts().stream())
            .anyMatch(mount -> !mount.holders().isEmpty());
  }

  private void sandbox(Report.SandboxView sandbox) {
    line(1, "pod %s is %s: %s".formatted(sandbox.name(), sandbox.standing(), sandbox.reason()));
    if (sandbox.isWanted()) {
      return;
    }
    line(2, sandbox.status());
    holders(3, sandbox.holders());
    some(
        2,
        sandbox.mounts().stream()
            .sorted(Comparator.comparing(it -> it.holders().isEmpty()))
            .toList(),
        mount -> {
          line(2, what(mount, sandbox) + " is mounted at " + mount.path());
          holders(3, mount.holders());
        });
    some(
        2,
        sandbox.cgroups().stream().flatMap(cgroup -> cgroup.tasks().stream()).distinct().toList(),
        task -> line(2, "still runs " + task.description()));
  }

  private void holders(int depth, List<Report.HolderView> holders) {
    some(depth, holders, holder -> line(depth, "held by " + holder.description()));
    holders.stream()
        .map(Report.HolderView::remedy)
        .distinct()
        .limit(MOST_SHOWN)
        .forEach(remedy -> line(depth, remedy));
  }

  private String what(Report.MountView mount, Report.SandboxView sandbox) {
    return sandbox.volumes().stream()
        .map(Volume::name)
        .filter(name -> (mount.path() + "/").contains("/" + name + "/"))
        .findFirst()
        .map(this::volume)
        .orElse(mount.type());
  }

  private String volume(String name) {
    return chain
        .volume(name)
        .map(PersistentVolume::claim)
        .filter(claim -> !claim.isEmpty())
        .map(claim -> "claim " + claim + " (" + name + ")")
        .orElse("volume " + name);
  }

  private static <T> void some(int depth, List<T> all, Consumer<T> print) {
    all.stream().limit(MOST_SHOWN).forEach(print);
    if (all.size() > MOST_SHOWN) {
      line(depth, "and " + (all.size() - MOST_SHOWN) + " more, which -o json lists");
    }
  }

  private static void line(int depth, String text) {
    Output.line("  ".repeat(depth) + text);
  }
}

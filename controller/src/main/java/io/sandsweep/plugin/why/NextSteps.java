package io.sandsweep.plugin.why;

import io.sandsweep.model.Reason;
import io.sandsweep.model.Report;
import io.sandsweep.orchestrator.kubernetes.agents.Workloads.PersistentVolume;
import io.sandsweep.orchestrator.kubernetes.agents.Workloads.Pod;
import io.sandsweep.plugin.remote.ClusterOptions;
import io.sandsweep.plugin.remote.Reply;
import io.sandsweep.plugin.remote.Target;
import io.sandsweep.plugin.remote.Unanswered;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The commands to run next, the harmless ones first. None changes anything without asking, but for
 * a cordon. A name from a node enters a command only if it is one that Kubernetes allows.
 */
record NextSteps(Chain chain, ClusterOptions options) {
  private static final int MOST = 10;

  record Step(String purpose, String command) {}

  List<Step> list() {
    var looks = new ArrayList<Step>();
    var changes = new ArrayList<Step>();
    for (Reply<Report> reply : chain.relevant()) {
      for (Report.SandboxView sandbox : reply.document().sandboxes()) {
        looks.addAll(looksAt(sandbox, reply.node()));
        change(sandbox, reply.node()).ifPresent(changes::add);
      }
      changes.addAll(release(reply));
    }
    chain.replies().unanswered().stream()
        .map(Unanswered::node)
        .filter(this::isInvolved)
        .map(node -> step("See how " + node + " is doing", "describe", "node", node))
        .forEach(looks::add);
    Pod pod = chain.pod();
    if (looks.isEmpty()
        && changes.isEmpty()
        && pod != null
        && (chain.isStuck() || pod.waitsToStart())) {
      looks.add(describe("Read its events", chain.target()));
    }
    return Stream.concat(looks.stream().distinct().limit(MOST), changes.stream().limit(MOST))
        .toList();
  }

  private boolean isInvolved(String node) {
    Pod pod = chain.pod();
    return chain.target().kind() == Target.Kind.NODE
        || (pod != null && pod.node().equals(node))
        || chain.attachments().stream().anyMatch(it -> it.node().equals(node));
  }

  private List<Step> looksAt(Report.SandboxView sandbox, String node) {
    Pod pod = chain.pod();
    if (sandbox.isWanted()) {
      boolean hasTheVolume = pod != null && !pod.node().equals(node) && !sandbox.kept();
      return podNamed(sandbox.name()).filter(it -> hasTheVolume).stream()
          .map(it -> describe("See why " + it + " still runs with the volume", it))
          .toList();
    }
    return holders(sandbox)
        .flatMap(holder -> Stream.ofNullable(holder.sandbox()))
        .filter(name -> !name.equals(sandbox.name()))
        .flatMap(name -> podNamed(name).stream())
        .map(holder -> describe("Look at the holder", holder))
        .toList();
  }

  private Optional<Step> change(Report.SandboxView sandbox, String node) {
    Optional<Target> pod = podNamed(sandbox.name());
    if (sandbox.kept()) {
      return pod.map(
          it ->
              step(
                  "When you have examined it",
                  "sandsweep",
                  "keep",
                  "--undo",
                  "-n",
                  it.namespace(),
                  it.name(),
                  "--node",
                  node));
    }
    String purpose =
        holders(sandbox).findAny().isPresent()
            ? "Once the holder has let go, if the node only observes"
            : "Finish the teardown, after seeing its plan";
    return pod.filter(it -> sandbox.due() && !sandbox.plan().isEmpty())
        .map(
            it ->
                step(
                    purpose,
                    "sandsweep",
                    "clean",
                    "-n",
                    it.namespace(),
                    it.name(),
                    "--node",
                    node));
  }

  /**
   * While the Node names the volume, the kubelet has not forgotten it, and release would refuse.
   */
  private List<Step> release(Reply<Report> reply) {
    String node = reply.node();
    boolean isOrphaned =
        reply.document().findings().stream()
            .anyMatch(finding -> finding.kind().equals(Reason.ORPHANED_STAGING.label()));
    boolean isAVolume =
        chain.target().kind() == Target.Kind.CLAIM || chain.target().kind() == Target.Kind.VOLUME;
    if (!isOrphaned || !isAVolume || !chain.attachments().isEmpty()) {
      return List.of();
    }
    PersistentVolume volume = chain.volumes().get(0);
    return List.of(
        step("If the kubelet has forgotten it, keep new pods away", "cordon", node),
        step(
            "Then have its driver unstage it, after every check",
            "sandsweep",
            "release",
            "pv/" + volume.name(),
            "--node",
            node));
  }

  private static Stream<Report.HolderView> holders(Report.SandboxView sandbox) {
    return Stream.concat(
        sandbox.holders().stream(),
        sandbox.mounts().stream().flatMap(mount -> mount.holders().stream()));
  }

  private static Optional<Target> podNamed(String qualified) {
    return Target.reported(Target.Kind.POD, qualified);
  }

  private Step describe(String purpose, Target pod) {
    return step(purpose, "describe", "pod", "-n", pod.namespace(), pod.name());
  }

  private Step step(String purpose, String... words) {
    return new Step(purpose, options.kubectl(words));
  }
}

package io.sandsweep.plugin.why;

import io.sandsweep.model.Remedy;
import io.sandsweep.model.Report;
import io.sandsweep.model.Unanswered;
import io.sandsweep.plugin.cluster.Workloads.Pod;
import io.sandsweep.plugin.remote.ClusterOptions;
import io.sandsweep.plugin.remote.Reply;
import io.sandsweep.plugin.remote.Target;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The one command to run next. A node's words enter it only if a shell would take them as they are.
 */
record NextStep(String purpose, String command) {
  private static final Pattern PLAIN_WORDS = Pattern.compile("[\\w/@:.=~, -]{1,2000}");
  private static final String KUBECTL = "kubectl ";
  private static final Set<String> CLEANS =
      Set.of(Remedy.Clean.class.getSimpleName(), Remedy.CleanMeanwhile.class.getSimpleName());

  /** Empty if nothing is wrong, or if no command would help. */
  static Optional<NextStep> after(Chain chain, ClusterOptions options) {
    Stream<NextStep> remedies =
        chain.relevant().stream()
            .flatMap(
                reply ->
                    reply.document().findings().stream()
                        .flatMap(finding -> remedy(finding, reply.node(), options).stream()));
    Stream<NextStep> withoutFinding =
        chain.relevant().stream()
            .flatMap(
                reply ->
                    reply.document().sandboxes().stream()
                        .flatMap(sandbox -> forPod(chain, sandbox, reply, options).stream()));
    return Stream.concat(remedies, withoutFinding)
        .findFirst()
        .or(() -> lookFurther(chain, options));
  }

  /** clean offers to evict a pod that holds a mount, so it need not be deleted first. */
  private static Optional<NextStep> remedy(
      Report.FindingView finding, String node, ClusterOptions options) {
    boolean cleans = finding.remedies().stream().anyMatch(it -> CLEANS.contains(it.type()));
    return finding.remedies().stream()
        .filter(it -> !(cleans && it.type().equals(Remedy.RestartSandbox.class.getSimpleName())))
        .flatMap(it -> spell(it, node, options).stream())
        .findFirst();
  }

  private static Optional<NextStep> spell(
      Report.RemedyView remedy, String node, ClusterOptions options) {
    String kubectl = remedy.kubectl();
    if (kubectl == null) {
      return Optional.ofNullable(remedy.command())
          .filter(PLAIN_WORDS.asMatchPredicate())
          .map(command -> new NextStep("Next, as root on " + node, command));
    }
    return Optional.of(kubectl)
        .filter(PLAIN_WORDS.asMatchPredicate())
        .filter(command -> command.startsWith(KUBECTL))
        .map(
            command ->
                new NextStep(
                    "Next", options.kubectl(command.substring(KUBECTL.length()).split(" ", -1))));
  }

  private static Optional<NextStep> forPod(
      Chain chain, Report.SandboxView sandbox, Reply<Report> reply, ClusterOptions options) {
    Pod waiting = chain.pod();
    String node = reply.node();
    return Target.reported(Target.Kind.POD, sandbox.name())
        .flatMap(
            pod -> {
              if (sandbox.kept()) {
                return Optional.of(
                    new NextStep(
                        "When you have examined the pod",
                        options.kubectl(
                            "sandsweep",
                            "keep",
                            "--undo",
                            "--node",
                            node,
                            "-n",
                            pod.namespace(),
                            pod.name())));
              }
              if (sandbox.isWanted() && waiting != null && !waiting.node().equals(node)) {
                return Optional.of(
                    describe("Next, see why " + pod + " still runs with the volume", pod, options));
              }
              boolean canBeCleaned =
                  sandbox.due()
                      && !sandbox.plan().isEmpty()
                      && reply.document().findings().stream().noneMatch(it -> it.isAbout(sandbox));
              return canBeCleaned
                  ? Optional.of(
                      new NextStep(
                          "Next",
                          options.kubectl(
                              "sandsweep",
                              "clean",
                              "--node",
                              node,
                              "-n",
                              pod.namespace(),
                              pod.name())))
                  : Optional.empty();
            });
  }

  private static Optional<NextStep> lookFurther(Chain chain, ClusterOptions options) {
    if (!chain.events().isEmpty()
        || chain.relevant().stream().anyMatch(it -> !it.document().findings().isEmpty())) {
      return Optional.empty();
    }
    Optional<String> silentNode =
        chain.silent().stream()
            .map(Unanswered::node)
            .filter(node -> chain.mayReadNodes() && isInvolved(node, chain))
            .findFirst();
    Pod pod = chain.pod();
    return silentNode
        .map(
            node ->
                new NextStep(
                    "Next, see how " + node + " is doing",
                    options.kubectl("describe", "node", node)))
        .or(
            () ->
                pod != null && (chain.isStuck() || pod.waitsToStart())
                    ? Optional.of(describe("Next, read the pod's events", chain.target(), options))
                    : Optional.empty());
  }

  private static boolean isInvolved(String node, Chain chain) {
    return chain.target().kind() == Target.Kind.NODE
        || Stream.concat(Stream.ofNullable(chain.pod()), chain.deletedPods().stream())
            .anyMatch(pod -> pod.node().equals(node))
        || chain.attachments().stream().anyMatch(it -> it.node().equals(node));
  }

  private static NextStep describe(String purpose, Target pod, ClusterOptions options) {
    return new NextStep(
        purpose, options.kubectl("describe", "pod", "-n", pod.namespace(), pod.name()));
  }
}

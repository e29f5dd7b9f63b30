package io.sandsweep.model.print;

import io.sandsweep.model.Guard;
import io.sandsweep.model.Report;
import io.sandsweep.model.Volume;
import io.sandsweep.util.console.Output;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One node's findings for a reader who has kubectl, as events tell them: what is wrong, and then
 * what to do.
 */
public record DiagnosisPrinter(String node) {
  private static final int MOST_SHOWN = 20;

  /** {@code pod} is null if the finding is about the node. {@code lines} follow the heading. */
  public void finding(String reason, @Nullable String pod, List<String> lines) {
    Output.line("");
    Output.line(reason + (pod == null ? "" : ": pod " + pod) + " on " + node);
    lines.stream().filter(line -> !line.isEmpty()).forEach(line -> Output.line("  " + line));
  }

  /**
   * The findings, and the pods that no finding explains.
   *
   * @param claims by the name of their volume, which is all that a node knows
   * @param inFull whether to list what is left of a pod that has a finding, too
   */
  public void print(
      List<Report.FindingView> findings,
      List<Report.SandboxView> pods,
      Map<String, String> claims,
      boolean inFull) {
    some(
        findings,
        "",
        finding ->
            finding(
                finding.kind(),
                finding.sandbox(),
                Stream.of(
                        Stream.of(finding.summary()),
                        finding.volumes().stream()
                            .map(Volume::name)
                            .filter(claims::containsKey)
                            .map(
                                name ->
                                    "Volume \"%s\" belongs to claim %s."
                                        .formatted(name, claims.get(name))),
                        Stream.of(finding.advice()))
                    .flatMap(lines -> lines)
                    .toList()));
    some(
        pods.stream()
            .filter(pod -> inFull || findings.stream().noneMatch(it -> it.isAbout(pod)))
            .sorted(Comparator.comparing(pod -> !pod.due()))
            .toList(),
        "",
        pod -> leftOf(pod, inFull));
  }

  private void leftOf(Report.SandboxView pod, boolean inFull) {
    Output.line("");
    Output.line("Pod %s on %s: %s.".formatted(pod.name(), node, pod.reason()));
    if (pod.isWanted()) {
      return;
    }
    // That status gives a command for a shell on the node.
    Output.line(
        "  "
            + (pod.guards().contains(Guard.MAY_STILL_RUN)
                ? "sandsweep leaves this pod alone."
                : pod.status()));
    some(pod.holders(), "  ", holder -> Output.line("  It is in use by " + holder.description()));
    some(
        pod.mounts().stream()
            .filter(it -> inFull || !it.holders().isEmpty())
            .sorted(Comparator.comparing(it -> it.holders().isEmpty()))
            .toList(),
        "  ",
        mount -> {
          Output.line("  %s is still mounted (%s).".formatted(mount.path(), mount.type()));
          some(
              mount.holders(),
              "    ",
              holder -> Output.line("    Held by " + holder.description()));
        });
    some(
        pod.cgroups().stream().flatMap(cgroup -> cgroup.tasks().stream()).distinct().toList(),
        "  ",
        task -> Output.line("  It still runs " + task.description()));
  }

  public static <T> void some(List<T> all, String indent, Consumer<T> print) {
    all.stream().limit(MOST_SHOWN).forEach(print);
    if (all.size() > MOST_SHOWN) {
      Output.line(indent + "and " + (all.size() - MOST_SHOWN) + " more, which -o json lists");
    }
  }
}

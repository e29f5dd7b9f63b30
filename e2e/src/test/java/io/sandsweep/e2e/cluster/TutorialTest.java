package io.sandsweep.e2e.cluster;

import static io.sandsweep.e2e.cluster.Patience.await;
import static io.sandsweep.e2e.node.NodeAssertions.assertThat;

import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.node.Result;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** Runs every command of docs/tutorial.md, in order, in the shell that {@code make try} opens. */
@OnCluster
@Isolated
class TutorialTest {
  /** The name of a quarantine entry, which the reader copies from the list. */
  private static final Pattern ENTRY = Pattern.compile("\\d{8}-\\d{6}-\\p{XDigit}{8}");

  private final Queue<TutorialStep> steps = new ArrayDeque<>(TutorialStep.readAll());
  private Cluster cluster;
  private TutorialShell shell;
  private String listedEntry = "no-entry-was-listed";

  @BeforeEach
  void asMakeTryLeavesIt(Cluster cluster) {
    this.cluster = cluster;
    cluster.agent().upgradeTo(Release.CURRENT, TutorialShell.VALUES);
    shell = new TutorialShell((LocalNode) cluster.node());
  }

  @AfterEach
  void asOtherTestsExpectIt() {
    cluster.node().run("kubectl", "delete", "--wait=false", "daemonsets", "--all", "-n", "logging");
    cluster.node().run("kubectl", "delete", "--wait=false", "pods", "--all", "-n", "shop");
    cluster.node().exec("kubectl", "label", "node", "node-1", "sandsweep/mode-");
    cluster.agent().upgradeTo(Release.CURRENT);
  }

  @Test
  void bothPodsAreFreedAndNoFileIsLost() {
    Result why = runThrough("kubectl sandsweep why");
    assertThat(podsIn("shop")).containsExactly("db", "web");
    String shipper = podsIn("logging").get(0);
    assertThat(why).prints(shipper, "$ " + steps.element().command() + "\n");

    runThrough("kubectl sandsweep clean");
    assertThat(podsIn("shop")).containsExactly("web");
    assertThat(podsIn("logging")).doesNotContain(shipper);

    assertThat(runThrough("kubectl sandsweep plan")).prints("shop/web");
    assertThat(podsIn("shop")).containsExactly("web");

    runThrough("kubectl sandsweep quarantine list");
    assertThat(podsIn("shop")).isEmpty();
    assertThat(cluster.node().exec("ls", "-A", TutorialShell.UPLOADS_DISK)).isEmpty();

    steps.forEach(this::run);
    assertThat(cluster.node().file(TutorialShell.ORDERS_DISK + "/orders.log").read())
        .isEqualTo("order 1: two teapots");
    assertThat(cluster.node().file(TutorialShell.UPLOADS_DISK + "/invoice.txt").read())
        .isEqualTo(cluster.node().file("/opt/tutorial/invoice.txt").read());
  }

  /** Runs the steps up to and including the next whose command begins so. */
  private Result runThrough(String beginning) {
    assertThat(steps).as("the steps left").anyMatch(it -> it.command().startsWith(beginning));
    while (!steps.element().command().startsWith(beginning)) {
      run(steps.remove());
    }
    return run(steps.remove());
  }

  private Result run(TutorialStep step) {
    String command = ENTRY.matcher(step.command()).replaceAll(listedEntry);
    if (step.exitCode() != 0) {
      // This command reports a stuck pod. The page tells the reader to repeat it until it does.
      await(() -> assertThat(shell.run(command, "")).exitedWith(step.exitCode()));
    }
    Result result = shell.run(command, step.answers());
    assertThat(result).exitedWith(step.exitCode());
    ENTRY.matcher(result.out()).results().findFirst().ifPresent(it -> listedEntry = it.group());
    return result;
  }

  private List<String> podsIn(String namespace) {
    return cluster.api().list("/api/v1/namespaces/" + namespace + "/pods").stream()
        .map(pod -> Json.text(pod, "/metadata/name"))
        .toList();
  }
}

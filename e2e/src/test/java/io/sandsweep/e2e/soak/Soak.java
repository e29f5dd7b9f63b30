package io.sandsweep.e2e.soak;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;

import io.sandsweep.e2e.api.Fault;
import io.sandsweep.e2e.node.Controller;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;

/**
 * Churns pods under one controller that lives long and is measured, and then under many that are
 * killed at their work. The seed fixes the pods and their fates, but not the scheduler.
 */
public final class Soak {
  private static final int ROUNDS_PER_OUTAGE = 4;
  private static final int MEASUREMENTS = 4;
  private static final List<Fault> FAULTS = List.of(Fault.values());
  private static final List<Fault> BLINDING =
      List.of(Fault.DOWN, Fault.SERVER_ERROR, Fault.FORBIDDEN, Fault.NOT_A_LIST);

  /** No further kill begins after {@code time}. */
  record Size(int rounds, int podsPerRound, int kills, int podsPerKill, Duration time) {}

  private final TestNode node;
  private final Size size;
  private final Random random;
  private final Churn churn;
  private final Consumer<String> say;
  private int outages;
  private int killsAtWork;

  Soak(TestNode node, Size size, long seed, Consumer<String> say) {
    this.node = node;
    this.size = size;
    this.random = new Random(seed);
    this.churn = new Churn(node, new Random(random.nextLong()));
    this.say = say;
    node.option("resync", "1s").option("stuck-after", "1s");
    node.variable("SANDSWEEP_JAVA_OPTS", Footprint.JAVA_OPTION);
  }

  /** Arguments: the seed, the kills, the rounds, and the minutes. */
  public static void main(String[] arguments) throws Exception {
    var size =
        new Size(
            Integer.parseInt(arguments[2]),
            55,
            Integer.parseInt(arguments[1]),
            10,
            Duration.ofMinutes(Long.parseLong(arguments[3])));
    System.out.println("seed " + arguments[0] + ", " + size);
    try (var node = new TestNode()) {
      new Soak(node, size, Long.parseLong(arguments[0]), System.out::println).run();
      node.verify();
    }
  }

  void run() throws IOException, InterruptedException {
    long end = System.nanoTime() + size.time.toNanos();
    liveLong();
    int kills = 0;
    while (kills < size.kills && System.nanoTime() - end < 0) {
      killAtWork();
      if (++kills % 10 == 0) {
        say.accept(kills + " kills, " + churn.made() + " sandboxes");
      }
    }
    Controller last = node.run();
    churn.drain(last);
    assertNoBugIn(last);
    say.accept(
        "no harm, nothing left: %d sandboxes, %d canaries, %d faults, %d kills (%d with removals due)"
            .formatted(churn.made(), churn.canaries(), outages, kills, killsAtWork));
  }

  /** The kill comes just after the controller has journaled a random number of steps. */
  private void killAtWork() throws IOException, InterruptedException {
    churn.add(size.podsPerKill);
    churn.age();
    int due = churn.backlog();
    long steps = 1 + (long) (random.nextDouble() * due * 3);
    Controller controller = node.startController();
    long end = System.nanoTime() + Wait.PATIENCE.multipliedBy(2).toNanos();
    for (long seen = 0; seen < steps; seen = stepsIn(controller.log())) {
      if ((seen > 0 || due == 0) && churn.backlog() == 0) {
        break;
      }
      if (!controller.command().isAlive()) {
        throw new AssertionError("the controller ended: " + controller.command().await());
      }
      if (System.nanoTime() - end > 0) {
        Footprint.of(node, controller.command());
        String threads = Files.readString(controller.command().outFile());
        throw new AssertionError("no progress:\n" + controller.log() + threads);
      }
      Thread.sleep(40);
    }
    Thread.sleep(random.nextInt(20));
    controller.kill();
    killsAtWork += churn.backlog() > 0 ? 1 : 0;
    assertNoBugIn(controller);
  }

  private void liveLong() throws IOException {
    Controller controller = node.run();
    Footprint first = null;
    int roundsPerMeasurement = Math.max(ROUNDS_PER_OUTAGE, size.rounds / MEASUREMENTS);
    for (int round = 1; round <= size.rounds; round++) {
      if (round % ROUNDS_PER_OUTAGE == 2) {
        roundInOutage(FAULTS.get(outages++ % FAULTS.size()));
      } else {
        churn.add(size.podsPerRound);
        churn.age();
      }
      churn.awaitBacklog(controller, size.podsPerRound);
      if (round % roundsPerMeasurement == 0) {
        churn.drain(controller);
        controller.awaitMetric(0, "sandsweep_sandboxes");
        Footprint now = Footprint.of(node, controller.command());
        say.accept(churn.made() + " sandboxes: " + now);
        first = first == null ? now : first;
        now.assertNoGrowthSince(first);
      }
    }
    assertThat(controller.stop()).isDone();
    assertNoBugIn(controller);
  }

  /** A pod that ends while the API cannot say so must stay as it is. */
  private void roundInOutage(Fault fault) {
    node.api().fail(fault);
    churn.add(size.podsPerRound);
    List<ModelPod> live = churn.age();
    List<ModelPod> owed = BLINDING.contains(fault) ? live : List.of();
    Wait.throughout(Duration.ofSeconds(1), () -> churn.assertUntouched(owed));
    node.api().recover();
  }

  private static long stepsIn(String log) {
    return log.lines()
        .filter(line -> line.contains(" unmount /") || line.contains(" remove_"))
        .count();
  }

  private static void assertNoBugIn(Controller controller) {
    assertThat(controller.log().lines().filter(line -> line.contains(" ERROR "))).isEmpty();
  }
}

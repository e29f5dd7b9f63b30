package io.sandsweep.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.node.Holder;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.TestPod;
import io.sandsweep.e2e.node.Volume;
import io.sandsweep.model.Platform;
import io.sandsweep.model.Status;
import io.sandsweep.model.text.LogText;
import io.sandsweep.model.text.StatusText;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** From the moment that a mount or a cgroup can go, until it has gone. */
final class WakeBench {
  private static final Duration WAIT = Duration.ofMillis(Integer.getInteger("wait", 5000));

  /**
   * Keeps each release apart from the last one's teardown, and their fresh reads within the limit.
   */
  private static final Duration PAUSE = Duration.ofMillis(1500L * Bench.scaled("namespaces", 1));

  private static final Duration STEP = Duration.ofNanos(500_000);

  private record Schedule(String name, Duration first, Duration slowest, int tries) {}

  private static final List<Schedule> PEERS =
      List.of(
          new Schedule("Mesos and runc", Duration.ofMillis(1), Duration.ofDays(1), 10),
          new Schedule("client-go", Duration.ofMillis(5), Duration.ofSeconds(1000), 100),
          new Schedule("kubelet", Duration.ofMillis(500), Duration.ofSeconds(122), 100));

  private enum Release {
    HOLDER_EXITS,
    LAST_TASK_EXITS,
    HOLDER_CLOSES
  }

  private record Trial(Release release, TestPod pod, Holder holder, Samples samples) {}

  private WakeBench() {}

  static void amongACrowd(Site site) throws Exception {
    site.gatherACrowd();
    measure(site.node, site.inside);
  }

  static void run(TestNode node, Inside inside) throws Exception {
    node.cgroups();
    measure(node, inside);
  }

  private static void measure(TestNode node, Inside inside) throws Exception {
    var volume = node.volumeWithCanaries();
    var controller = node.run("--retention=1h");
    var running = new ArrayList<Future<?>>();
    for (Schedule schedule : Bench.SCALE == 1 ? PEERS : List.<Schedule>of()) {
      Path point = node.path("peers/" + running.size()).bind(volume.directory()).path();
      running.add(inside.start(() -> peer(schedule, point, inside)));
    }
    var all = new ArrayList<Samples>();
    var trials = new ArrayList<Trial>();
    for (Release release : Release.values()) {
      var samples = new Samples(release.name().toLowerCase(Locale.ROOT).replace('_', ' '));
      all.add(samples);
      for (int run = 0; run < Bench.RUNS; run++) {
        trials.add(prepare(node, volume, release, samples));
      }
    }
    trials.forEach(trial -> trial.pod.forceDelete());
    for (Trial trial : trials) {
      Bench.awaitLine(
          controller,
          trial.pod.id(),
          trial.release == Release.LAST_TASK_EXITS
              ? new StatusText(Platform.KUBERNETES, Instant.now())
                  .of(new Status.ProcessesStillRun(), null, null)
              : LogText.heldBy());
    }
    Thread.sleep(WAIT.toMillis());
    for (Trial trial : trials) {
      inside.run(() -> time(trial, inside));
      Thread.sleep(PAUSE.toMillis());
    }
    awaitAll(running);
    all.forEach(Samples::print);
    controller.stop();
  }

  private static Trial prepare(TestNode node, Volume volume, Release release, Samples samples) {
    var pod = node.startingPod();
    Holder holder =
        release == Release.LAST_TASK_EXITS
            ? node.process("app").in(pod)
            : node.openFileIn(pod.csi("data", volume).mount("data"));
    return new Trial(release, pod, holder, samples);
  }

  private static void time(Trial trial, Inside inside) throws Exception {
    TestPod pod = trial.pod;
    // The volume's files show at its mount point for as long as it is mounted.
    Path witness =
        trial.release == Release.LAST_TASK_EXITS
            ? pod.cgroups().get(0).path()
            : pod.mount("data").path().resolve(Volume.LOG);
    assertThat(witness).exists();

    long start = System.nanoTime();
    var release =
        inside.start(
            trial.release == Release.HOLDER_CLOSES ? trial.holder::closeFile : trial.holder::exit);
    Bench.spinUntil(STEP, () -> !Files.exists(witness));
    trial.samples.addSince(start);
    awaitAll(List.of(release));
  }

  /** A schedule has no jitter, so one run tells it. */
  private static void peer(Schedule schedule, Path point, Inside inside) throws Exception {
    InputStream held = Files.newInputStream(point.resolve(Volume.LOG));
    long released = System.nanoTime() + WAIT.toNanos();
    var holder =
        inside.start(
            () -> {
              Thread.sleep(WAIT.toMillis());
              held.close();
            });
    String result = "gives up";
    Duration delay = schedule.first;
    for (int tries = 0; tries < schedule.tries; tries++) {
      if (Inside.unmount(point)) {
        result = (System.nanoTime() - released) / 1_000_000 + " ms";
        break;
      }
      Thread.sleep(delay.toMillis());
      delay = Collections.min(List.of(delay.multipliedBy(2), schedule.slowest));
    }
    awaitAll(List.of(holder));
    System.out.printf(
        "  %-52s %12s%n", schedule.name + " after " + WAIT.toMillis() + " ms", result);
  }

  private static void awaitAll(List<? extends Future<?>> futures) throws Exception {
    for (Future<?> future : futures) {
      future.get(10, TimeUnit.MINUTES);
    }
  }
}

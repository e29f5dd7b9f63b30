package io.sandsweep.orchestrator.mesos;

import static java.util.Objects.requireNonNullElse;

import io.sandsweep.linux.thread.Host;
import io.sandsweep.orchestrator.mesos.PersistentVolume.State;
import io.sandsweep.sandbox.status.GaugeSource;
import io.sandsweep.util.Threads;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes the inventory now and then, on a thread of its own, and offers the last as gauges. */
final class VolumeGauges {
  private static final Logger LOG = LoggerFactory.getLogger(VolumeGauges.class);

  /** An inventory walks every volume. */
  private static final Duration INTERVAL = Duration.ofMinutes(10);

  private static final Duration RETRY = Duration.ofSeconds(30);

  private volatile List<PersistentVolume> volumes = List.of();
  private volatile long takenAt;
  private String trouble = "";

  private final Consumer<List<PersistentVolume>> listener;

  private VolumeGauges(Consumer<List<PersistentVolume>> listener) {
    this.listener = listener;
  }

  static List<GaugeSource> start(
      VolumeInventory counts, Host host, Consumer<List<PersistentVolume>> listener) {
    var gauges = new VolumeGauges(listener);
    Threads.daemon("volumes", () -> gauges.follow(counts, host)).start();
    return gauges.readings();
  }

  private void follow(VolumeInventory counts, Host host) {
    try {
      while (true) {
        Thread.sleep((take(counts, host) ? INTERVAL : RETRY).toMillis());
      }
    } catch (InterruptedException stopped) {
      Thread.currentThread().interrupt();
    }
  }

  private boolean take(VolumeInventory counts, Host host) {
    try {
      volumes = counts.take(host);
      takenAt = Instant.now().getEpochSecond();
      trouble = "";
      listener.accept(volumes);
      return true;
    } catch (IOException | RuntimeException failure) {
      String now = String.valueOf(failure.getMessage());
      if (!now.equals(trouble)) {
        LOG.warn("cannot count the persistent volumes: {}", now);
      }
      trouble = now;
      return false;
    }
  }

  private List<GaugeSource> readings() {
    var readings = new ArrayList<GaugeSource>();
    for (State state : State.values()) {
      Map<String, String> labels = Map.of("state", state.label());
      readings.add(
          new GaugeSource(
              "volumes",
              "Persistent volumes on this agent.",
              labels,
              () -> sum(volume -> volume.state() == state, volume -> 1)));
      readings.add(
          new GaugeSource(
              "volume.bytes",
              "The size of the files in the persistent volumes on this agent.",
              labels,
              () ->
                  sum(
                      volume -> volume.state() == state,
                      volume -> requireNonNullElse(volume.bytes(), 0L))));
    }
    readings.add(
        new GaugeSource(
            "duplicate.volumes",
            "Left-over volumes whose app has another of the same name.",
            Map.of(),
            () -> sum(PersistentVolume::isDuplicate, volume -> 1)));
    readings.add(
        new GaugeSource(
            "volumes.timestamp.seconds",
            "When the volumes were last counted.",
            Map.of(),
            () -> (double) takenAt));
    return readings;
  }

  private double sum(Predicate<PersistentVolume> which, ToLongFunction<PersistentVolume> amount) {
    return (double) volumes.stream().filter(which).mapToLong(amount).sum();
  }
}

package io.sandsweep.orchestrator.mesos;

import io.sandsweep.linux.thread.Host;
import io.sandsweep.orchestrator.JsonApi;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.sandbox.desired.Orchestrator;
import io.sandsweep.sandbox.status.GaugeSource;
import io.sandsweep.util.Threads;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** The local Mesos agent as an {@link Orchestrator}. It offers no watch, so every pass reads. */
final class Mesos implements Orchestrator {
  static final String NAME = "mesos";

  private static final int FIRST_ANSWER_SECONDS = 3;

  private final String nodeName;
  private final RunLayout layout;
  private final JsonApi agent;
  private final VolumeInventory volumes;
  private final RunWatch runs;
  private volatile List<Symptom> volumeSymptoms = List.of();
  private volatile Runnable resync = () -> {};

  Mesos(String nodeName, RunLayout layout, JsonApi agent, VolumeInventory volumes) {
    this.nodeName = nodeName;
    this.layout = layout;
    this.agent = agent;
    this.volumes = volumes;
    runs = new RunWatch(() -> AgentState.read(agent, layout.identity()));
  }

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public String nodeName() {
    return nodeName;
  }

  @Override
  public Layout layout() {
    return layout;
  }

  @Override
  public Desired.Snapshot read(Survey survey) {
    try {
      AgentState state = AgentState.read(agent, layout.identity());
      if (!layout.useCgroupsRoot(state.cgroupsRoot())) {
        throw new IOException(
            "the agent's cgroups_root is " + state.cgroupsRoot() + ", which is not surveyed yet");
      }
      runs.update(state, survey);
      List<Symptom> ofVolumes = volumeSymptoms;
      return any -> new RunVerdicts(state, any, ofVolumes);
    } catch (IOException failure) {
      return new Desired.Unknown("Mesos: " + failure.getMessage());
    }
  }

  @Override
  public Optional<Desired.Snapshot> lastHeard() {
    return Optional.empty();
  }

  @Override
  public void watch(Watcher watcher) {
    resync = watcher::changed;
    runs.start(resync);
    prepare();
  }

  @Override
  public void prepare() {
    Threads.meanwhile(this::learnCgroupsRoot)
        .completeOnTimeout(false, FIRST_ANSWER_SECONDS, TimeUnit.SECONDS)
        .join();
  }

  /** The first survey must already look for cgroups where this agent makes them. */
  private boolean learnCgroupsRoot() {
    try {
      return layout.useCgroupsRoot(AgentState.readCgroupsRoot(agent));
    } catch (IOException failure) {
      // The first read meets the same failure, and reports it.
      return false;
    }
  }

  @Override
  public List<GaugeSource> readings(Host host) {
    return VolumeGauges.start(volumes, host, this::counted);
  }

  private void counted(List<PersistentVolume> inventory) {
    List<Symptom> found = volumes.symptomsOf(inventory);
    if (!found.equals(volumeSymptoms)) {
      volumeSymptoms = found;
      resync.run();
    }
  }

  @Override
  public List<Symptom> checkVolumes(Host host) throws IOException {
    return volumes.symptomsOf(volumes.takeWithoutSizes(host));
  }
}

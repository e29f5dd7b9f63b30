package io.sandsweep.simulation;

import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.model.Platform;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.sandbox.desired.Orchestrator;
import io.sandsweep.util.HostPath;
import java.util.List;
import java.util.Optional;

/** Only names things. The controller does all its looking and reading through its environment. */
public final class ModelOrchestrator implements Orchestrator, Layout {
  @Override
  public String name() {
    return "model";
  }

  @Override
  public String nodeName() {
    return "node";
  }

  @Override
  public Layout layout() {
    return this;
  }

  @Override
  public HostPath home() {
    return HostPath.of("/pods");
  }

  @Override
  public Platform platform() {
    return Platform.KUBERNETES;
  }

  @Override
  public Optional<String> ownerOfCgroup(String name) {
    return Optional.empty();
  }

  @Override
  public Desired.Snapshot read(Survey survey) {
    throw onTheWrongThread();
  }

  @Override
  public boolean announcesEnds() {
    return true;
  }

  @Override
  public Optional<Desired.Snapshot> lastHeard() {
    throw onTheWrongThread();
  }

  @Override
  public void watch(Watcher watcher) {
    throw onTheWrongThread();
  }

  @Override
  public List<Sandbox> find(MountTable table) {
    throw onTheWrongThread();
  }

  @Override
  public List<Part> examine(Sandbox sandbox) {
    throw onTheWrongThread();
  }

  private static AssertionError onTheWrongThread() {
    return new AssertionError("the controller did I/O of its own");
  }
}

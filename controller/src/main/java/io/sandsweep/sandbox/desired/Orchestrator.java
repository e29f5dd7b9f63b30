package io.sandsweep.sandbox.desired;

import io.sandsweep.linux.sys.LastCheck;
import io.sandsweep.linux.thread.Host;
import io.sandsweep.model.Volume;
import io.sandsweep.model.Workload;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.sandbox.status.GaugeSource;
import io.sandsweep.sandbox.status.OpenEvents;
import io.sandsweep.sandbox.status.Reporter;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** The agent that sandsweep works beside: where its sandboxes are, and which of them it wants. */
public interface Orchestrator {

  /** As {@code --orchestrator} spells it. */
  String name();

  String nodeName();

  Layout layout();

  /**
   * Asks what the layout needs to know before a first survey. Returns within seconds, and leaves a
   * failure for {@link #read} to report. {@link #watch} includes it.
   */
  default void prepare() {}

  /**
   * Makes a fresh, consistent request, whose answer covers at least the surveyed sandboxes. Blocks,
   * within a deadline; any failure is {@link Desired.Unknown}.
   */
  Desired.Snapshot read(Survey survey);

  /**
   * The last {@link #read} to have ended, with what the watch has said since. Empty unless that
   * read succeeded and the watch is unbroken. Does no I/O. It says when to look, and permits no
   * first step.
   */
  Optional<Desired.Snapshot> lastHeard();

  /** Returns when the watch has begun or failed, within seconds. It then reconnects by itself. */
  void watch(Watcher watcher);

  /** Whether its watch calls {@link Watcher#ends} for each sandbox that begins to end. */
  default boolean announcesEnds() {
    return false;
  }

  /** A sandbox's name as of the last read, where the node does not tell it. Does no I/O. */
  default Optional<String> nameOf(String sandboxId) {
    return Optional.empty();
  }

  /**
   * Asks which workload a sandbox belongs to. Blocks, within a deadline. Empty if the orchestrator
   * does not list it, or has no such thing.
   */
  default Optional<Workload.Manifest> manifestOf(String sandboxId, String name) throws IOException {
    return Optional.empty();
  }

  /** Blocks, within a deadline, and fails only if the orchestrator cannot be reached. */
  default Inquiry inquire(Inquiry.Questions questions) throws IOException {
    return Inquiry.NONE;
  }

  /**
   * Reporters that write to the orchestrator itself, where it has a place for reports.
   *
   * @param stuckAfter how long a new agent takes to find again what is still wrong
   */
  default List<Reporter> reporters(
      Reporter.Deliveries deliveries, OpenEvents open, Duration stuckAfter) {
    return List.of();
  }

  /** Gauges of its own, which it keeps up to date from now on. */
  default List<GaugeSource> readings(Host host) {
    return List.of();
  }

  /**
   * For one look: what a controller learns with its {@link #readings}, of the volumes that no
   * sandbox has. Blocks, within a deadline.
   */
  default List<Symptom> checkVolumes(Host host) throws IOException {
    return List.of();
  }

  /** Only an orchestrator whose verdicts list a {@link Verdict.Publication} is asked for this. */
  default Drivers drivers() {
    return (volume, target, check) -> {
      throw new IOException(name() + " has no volume drivers that sandsweep can call");
    };
  }

  /** The programs that mount volumes for the orchestrator. */
  interface Drivers {
    /**
     * Returns once the driver has confirmed it. Blocks a host thread, within a deadline.
     *
     * @param check is passed just before the call
     */
    void unpublish(Volume volume, HostPath target, LastCheck check) throws IOException;
  }

  /** A driver is still at an earlier call, so a later try may well succeed. */
  final class DriverBusyException extends IOException {
    public DriverBusyException(String message) {
      super(message);
    }
  }

  /** Called from any thread, and never blocks. */
  interface Watcher {
    /** Must be called before {@link #lastHeard} can show the change. */
    void mentioned(String sandboxId);

    /** Follows {@link #mentioned}, if the news is that the sandbox is deleted or has finished. */
    default void ends(String sandboxId) {}

    /** The node itself changed, or the watch broke or came back. */
    void changed();
  }
}

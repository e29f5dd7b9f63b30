package io.sandsweep.sandbox;

import java.util.Optional;

/** The agent that sandsweep works beside: where its sandboxes are, and which of them it wants. */
public interface Orchestrator extends AutoCloseable {

  /** As {@code --orchestrator} spells it. */
  String name();

  String nodeName();

  Layout layout();

  /**
   * Makes a fresh, consistent request, and checks that the answer is about the node that was
   * surveyed just before. Blocks, within a timeout; any failure is {@link Desired.Unknown}.
   */
  Desired read(Survey survey);

  /**
   * The last {@link #read}, with what the watch has said since. Empty unless that read succeeded
   * and the watch is unbroken. Does no I/O. It says when to look, and clears no first step.
   */
  Optional<Desired> lastHeard(Survey survey);

  /** Starts watching, without blocking. */
  void watch(Watcher watcher);

  /** A reporter that writes to the orchestrator itself, where it has a place for reports. */
  default Optional<Reporter> reporter(Reporter.Deliveries deliveries) {
    return Optional.empty();
  }

  @Override
  void close();

  /** Called from any thread, and never blocks. */
  interface Watcher {
    /** Must be called before {@link #lastHeard} can show the change. */
    void mentioned(String sandboxId);

    /** The node itself changed, or the watch broke or came back. */
    void changed();
  }
}

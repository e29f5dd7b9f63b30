package io.sandsweep.store;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.sandbox.status.OpenEvents;
import io.sandsweep.util.Threads;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the {@link OpenEvents} in the state directory. Losing them costs only a repeated event. */
public final class OpenEventsFile implements OpenEvents {
  private static final Logger LOG = LoggerFactory.getLogger(OpenEventsFile.class);
  private static final RecordFile<Entry> FILE = new RecordFile<>("events", 1, Entry.class);

  private final Directory state;
  private final List<Entry> inherited = new ArrayList<>();
  private final Executor writer = Threads.scheduler("open-events");

  /** At most one save waits, however long the disk takes. */
  private final AtomicReference<List<Entry>> unsaved = new AtomicReference<>();

  public OpenEventsFile(Directory state) {
    this.state = state;
    try {
      FILE.read(state, inherited::add);
    } catch (IOException unreadable) {
      LOG.warn("cannot read which events the last agent left open: {}", unreadable.getMessage());
    }
  }

  @Override
  public List<Entry> inherited() {
    return List.copyOf(inherited);
  }

  @Override
  public void save(List<Entry> open) {
    if (unsaved.getAndSet(open) == null) {
      writer.execute(this::write);
    }
  }

  private void write() {
    try {
      FILE.replace(state, Objects.requireNonNull(unsaved.getAndSet(null)));
    } catch (IOException failure) {
      LOG.warn(
          "cannot save which events are open, so a restart would repeat them: {}",
          failure.getMessage());
    }
  }
}

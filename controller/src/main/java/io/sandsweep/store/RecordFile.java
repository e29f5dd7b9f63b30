package io.sandsweep.store;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.Collection;
import java.util.function.Consumer;

/**
 * A file in the state directory that only the controller writes, and on which no decision rests. It
 * takes no lock, so that the journal never waits for it.
 */
public final class RecordFile<T> {
  private final HostPath name;
  private final JsonLines<T> format;

  public RecordFile(String name, int version, Class<T> line) {
    this.name = HostPath.of(name + ".jsonl");
    this.format = new JsonLines<>("sandsweep-" + name, version, line);
  }

  public HostPath name() {
    return name;
  }

  public void read(Directory state, Consumer<T> lines) throws IOException {
    format.read(state, name, lines);
  }

  public void replace(Directory state, Collection<T> lines) throws IOException {
    format.requireKnownVersion(state, name);
    format.replace(state, name, lines);
  }
}

package io.sandsweep.store;

import static java.util.Objects.requireNonNull;

import io.sandsweep.linux.Directory;
import java.io.IOException;
import java.util.Collection;
import java.util.List;

/** The state directory, as the one process that holds its lock sees it. */
public sealed interface Store {

  List<Remembered> remembered();

  static Store open(Directory directory) throws IOException {
    try {
      List<Remembered> remembered = Remembered.read(directory);
      return new Writable(directory, Journal.open(directory), remembered);
    } catch (NewerFormatException newer) {
      return new Foreign(requireNonNull(newer.getMessage()));
    }
  }

  record Writable(Directory directory, Journal journal, List<Remembered> remembered)
      implements Store {
    public void save(Collection<Remembered> all) throws IOException {
      Remembered.FORMAT.replace(directory, Remembered.FILE, all);
    }
  }

  /** Written by a later release. With no journal to write in, nothing can be changed. */
  record Foreign(String reason) implements Store {
    @Override
    public List<Remembered> remembered() {
      return List.of();
    }
  }
}

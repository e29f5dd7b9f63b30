package io.sandsweep.store;

import static java.util.Objects.requireNonNull;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.Collection;
import java.util.List;

/** The state directory, as the one process that holds its lock sees it. */
public sealed interface Store {

  List<Remembered> remembered();

  Notes notes() throws IOException;

  /** {@code home} is the orchestrator's directory. */
  static Store open(Directory directory, HostPath home) throws IOException {
    try {
      List<Remembered> remembered = Remembered.read(directory);
      var keepList = new KeepList(directory, new KeepFiles(home));
      var store = new Writable(directory, Journal.open(directory), keepList, remembered);
      try {
        new Freezes(directory).undo();
        store.notes(); // For its check of their versions.
      } catch (DamagedFileException damaged) {
        // Every survey meets it again and reports it, until it is repaired.
      }
      keepList.prepare();
      Detached.prepare(directory);
      return store;
    } catch (NewerFormatException newer) {
      return new Foreign(requireNonNull(newer.getMessage()));
    }
  }

  record Writable(
      Directory directory, Journal journal, KeepList keepList, List<Remembered> remembered)
      implements Store {
    @Override
    public Notes notes() throws IOException {
      return Notes.read(directory, keepList.files());
    }

    public void save(Collection<Remembered> all) throws IOException {
      Remembered.FORMAT.replace(directory, Remembered.FILE, all);
    }
  }

  /** Written by a later release. With no journal to write in, nothing can be changed. */
  record Foreign(String reason) implements Store {
    @Override
    public Notes notes() {
      return Notes.NONE;
    }

    @Override
    public List<Remembered> remembered() {
      return List.of();
    }
  }
}

package io.sandsweep.store;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * A short list in the state directory that any thread or command may change, one at a time. Its
 * entries protect something, so a damaged list is neither read nor changed.
 */
record StoredList<T>(HostPath file, JsonLines<T> format) {

  static <T> StoredList<T> of(String name, Class<T> type) {
    return new StoredList<>(
        HostPath.of(name + ".jsonl"), new JsonLines<>("sandsweep-" + name, 1, type));
  }

  List<T> read(Directory state) throws IOException {
    var all = new ArrayList<T>();
    if (format.read(state, file, all::add) > 0) {
      throw new DamagedFileException(state.path().resolve(file));
    }
    return all;
  }

  /** On disk when it returns. */
  void change(Directory state, Consumer<List<T>> edit) throws IOException {
    try (Directory turn = state.enter(HostPath.DOT)) {
      turn.lock();
      List<T> before = read(state);
      var after = new ArrayList<>(before);
      edit.accept(after);
      if (!after.equals(before)) {
        format.replace(state, file, after);
      }
    }
  }
}

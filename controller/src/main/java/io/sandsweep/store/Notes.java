package io.sandsweep.store;

import io.sandsweep.linux.sys.Directory;
import java.io.IOException;
import java.util.List;

/** What the state directory knows of sandboxes, and no survey can show. Read for every pass. */
public record Notes(List<KeepMark> kept, List<Detached> detached) {
  public static final Notes NONE = new Notes(List.of(), List.of());

  /** Needs no lock. It fails while a list is damaged, and then nothing is known about the node. */
  public static Notes read(Directory state, KeepFiles keepFiles) throws IOException {
    new Freezes(state).requireWhole();
    return new Notes(new KeepList(state, keepFiles).read(), Detached.read(state));
  }
}

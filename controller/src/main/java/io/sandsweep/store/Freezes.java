package io.sandsweep.store;

import io.sandsweep.linux.cgroup.CgroupKiller;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;

/** The cgroups that a kill has frozen, and not yet thawed. */
public record Freezes(Directory state) implements CgroupKiller.FreezeLog {
  private static final StoredList<String> REGISTER = StoredList.of("frozen", String.class);

  @Override
  public void freezing(HostPath cgroup) throws IOException {
    REGISTER.change(state, all -> all.add(cgroup.toString()));
  }

  @Override
  public void thawed(HostPath cgroup) throws IOException {
    REGISTER.change(state, all -> all.removeIf(cgroup.toString()::equals));
  }

  /**
   * Thaws what a predecessor that died in the middle of a kill has left, also of a damaged list.
   */
  public void undo() throws IOException {
    var readable = new ArrayList<String>();
    REGISTER.format().read(state, REGISTER.file(), readable::add);
    for (String path : readable) {
      CgroupKiller.thaw(HostPath.parse(path));
    }
    REGISTER.change(state, all -> all.clear());
  }

  /** A cgroup that the list has lost stays frozen, so an operator must hear of it. */
  void requireWhole() throws IOException {
    REGISTER.read(state);
  }
}

package io.sandsweep.linux.proc;

import io.sandsweep.linux.sys.NumberSet;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Finds processes by what procfs shows even of those whose links are hidden. */
public final class Processes {
  private static final Proc SELF = new Proc(0, HostPath.of("/proc/thread-self"));

  private Processes() {}

  /**
   * One process with one of these names for each other mount namespace. Anyone can take a name, so
   * only those count that may mount on the node itself, and not just in a user namespace.
   */
  public static List<Proc> privilegedElsewhere(Set<String> commands) throws IOException {
    var found = new ArrayList<Proc>();
    var namespaces = new NumberSet();
    namespaces.add(SELF.mountNamespace());
    List<String> ownUsers = SELF.lines("uid_map");
    ProcessSweep.run(
        Proc.LINKS,
        process -> commands.contains(process.command()),
        new ProcessSweep.Visitor<Boolean>() {
          @Override
          public boolean seen(Proc process, Boolean isNamed) throws IOException {
            if (isNamed
                && process.lines("uid_map").equals(ownUsers)
                && Capability.SYS_ADMIN.isHeldBy(process)) {
              long id = namespaceOf(process);
              if (id == 0 || namespaces.add(id)) {
                found.add(process);
              }
            }
            return true;
          }

          /** The agent is no process that hands over to a child. */
          @Override
          public boolean showsItAlive(Boolean isNamed) {
            return !isNamed;
          }

          @Override
          public boolean unseen(Proc process, boolean blocked) throws IOException {
            return seen(process, commands.contains(process.command()));
          }
        });
    return found;
  }

  /** 0 if the kernel does not show it. */
  private static long namespaceOf(Proc process) throws IOException {
    return AbandonableReads.one(process.readKey(), key -> process.link("ns/mnt"))
        .flatMap(link -> link)
        .map(link -> NumberSet.inodeIn(link, "mnt"))
        .orElse(0L);
  }
}

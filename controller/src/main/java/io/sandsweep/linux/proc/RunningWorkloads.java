package io.sandsweep.linux.proc;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.sys.NumberSet;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Which network namespaces and which containers have a process in them, at one moment. */
public final class RunningWorkloads {
  private final NumberSet networks = new NumberSet();
  private final Set<String> vacant;
  private final Set<Integer> lengths;
  private boolean networksKnown = true;

  private RunningWorkloads(Set<String> containers) {
    vacant = new HashSet<>(containers);
    lengths = containers.stream().map(String::length).collect(Collectors.toSet());
  }

  /** {@code containers} are the ids to look for in the names of cgroups. */
  public static RunningWorkloads read(Set<String> containers) throws IOException {
    var running = new RunningWorkloads(containers);
    ProcessSweep.run(
        Proc.LINKS,
        process -> process.readLink("ns/net"),
        new ProcessSweep.Visitor<Optional<HostPath>>() {
          @Override
          public boolean seen(Proc process, Optional<HostPath> network) {
            network.ifPresent(link -> running.networks.add(NumberSet.inodeIn(link, "net")));
            return network.isPresent() && running.add(process.cgroups());
          }

          @Override
          public boolean unseen(Proc process, boolean blocked) {
            running.networksKnown &= !blocked;
            return running.add(process.cgroups());
          }
        });
    return running;
  }

  private boolean add(List<HostPath> cgroups) {
    for (HostPath cgroup : cgroups) {
      for (String word : cgroup.toString().split("\\W", -1)) {
        for (int length : lengths) {
          for (int at = 0; at + length <= word.length(); at++) {
            vacant.remove(word.substring(at, at + length));
          }
        }
      }
    }
    return !cgroups.isEmpty();
  }

  /** Whether this is a bind of a network namespace in which no process is. */
  public boolean isDeserted(Mount bind) {
    long id = NumberSet.inodeIn(bind.source().path(), "net");
    return networksKnown && id != 0 && !networks.contains(id);
  }

  public boolean anyInCgroupNamedAfter(String container) {
    return !vacant.contains(container);
  }
}

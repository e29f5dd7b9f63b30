package io.sandsweep.linux;

import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Which network namespaces and cgroups have a process in them, at one moment. */
public final class Residents {
  private final Set<HostPath> networks = new HashSet<>();
  private final Set<String> cgroups = new HashSet<>();
  private final Set<String> wordsInCgroups = new HashSet<>();
  private boolean networksKnown = true;

  private Residents() {}

  public static Residents read() throws IOException {
    var residents = new Residents();
    List<Proc> processes = Proc.all();
    Map<Proc, Optional<HostPath>> networks =
        Errands.each(
            processes,
            Proc::errand,
            process -> process.livingThread().flatMap(alive -> alive.link("ns/net")));
    residents.networksKnown = networks.size() == processes.size();
    networks.values().forEach(network -> network.ifPresent(residents.networks::add));
    for (Proc process : processes) {
      process.cgroups().forEach(cgroup -> residents.cgroups.add(cgroup.toString()));
    }
    residents.cgroups.forEach(path -> residents.wordsInCgroups.addAll(List.of(path.split("\\W"))));
    return residents;
  }

  /** Whether this is a bind of a network namespace in which no process is. */
  public boolean isDeserted(Mount bind) {
    HostPath id = bind.source().path();
    return networksKnown && id.toString().startsWith("net:[") && !networks.contains(id);
  }

  public boolean anyInCgroupNamedAfter(String id) {
    // The search is for the few that are not a whole word, or not there at all.
    return wordsInCgroups.contains(id) || cgroups.stream().anyMatch(path -> path.contains(id));
  }
}

package io.sandsweep.sandbox;

import io.sandsweep.model.Volume;
import io.sandsweep.util.HostPath;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What an orchestrator set up on this node for one workload, as found on the node.
 *
 * @param name for people: the best that the node alone can tell, else the id
 * @param roots its directories and bound files, symlink-free; every mount in or on one is the
 *     sandbox's
 * @param cgroups its top cgroups, one for each hierarchy
 * @param volumes the persistent volumes that it has mounted
 * @param evidence anything else that its orchestrator saw on the node, for its own verdict
 */
public record Sandbox(
    String id,
    String name,
    List<HostPath> roots,
    List<HostPath> cgroups,
    List<Volume> volumes,
    Map<String, String> evidence,
    Risks risks) {
  /** One that has no files at risk. */
  public Sandbox(
      String id,
      String name,
      List<HostPath> roots,
      List<HostPath> cgroups,
      List<Volume> volumes,
      Map<String, String> evidence) {
    this(id, name, roots, cgroups, volumes, evidence, Risks.NONE);
  }

  public Optional<HostPath> rootOf(HostPath path) {
    return roots.stream().filter(path::isWithin).findFirst();
  }
}

package io.sandsweep.sandbox;

import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.util.HostPath;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * The copies of a sandbox's mounts that lie below a staging mount. A mount that is made in a volume
 * propagates there, and then keeps the volume from being unstaged. Only a staging mount that no
 * other sandbox uses counts. Pure.
 *
 * @param stagings those that have a copy, in every view that the host has of them
 * @param copies parents first
 */
public record StagedCopies(List<Mount> stagings, List<Mount> copies) {
  private static final StagedCopies NONE = new StagedCopies(List.of(), List.of());

  public static StagedCopies of(Sandbox sandbox, Survey survey, Predicate<HostPath> isStaging) {
    MountTable table = survey.table();
    // A mount and its copies all sit on the same file.
    var anchors = new HashSet<Optional<Location>>();
    var devices = new HashSet<String>();
    for (Mount mount : survey.mountsOf(sandbox)) {
      Mount parent = table.parentOf(mount).filter(survey.claims()::containsKey).orElse(null);
      if (parent != null) {
        anchors.add(table.anchorOf(mount));
        devices.add(parent.source().device());
      }
    }
    if (anchors.isEmpty()) {
      return NONE;
    }
    var stagings = new ArrayList<Mount>();
    var copies = new ArrayList<Mount>();
    for (Mount staging : table.mounts()) {
      if (!devices.contains(staging.source().device())
          || !isStaging.test(staging.point())
          || survey.claims().containsKey(staging)
          || table.parentOf(staging).filter(it -> it.point().equals(staging.point())).isPresent()) {
        continue;
      }
      var below = new ArrayList<>(table.unmountOrder(staging));
      below.removeIf(mount -> mount.equals(staging) || !anchors.contains(table.anchorOf(mount)));
      if (!below.isEmpty() && !isUsedByAnother(staging, sandbox, survey)) {
        Collections.reverse(below);
        stagings.add(staging);
        copies.addAll(below);
      }
    }
    return new StagedCopies(stagings, copies);
  }

  private static boolean isUsedByAnother(Mount staging, Sandbox sandbox, Survey survey) {
    return survey.claims().entrySet().stream()
        .filter(claim -> !claim.getValue().get(0).equals(sandbox.id()))
        .anyMatch(claim -> claim.getKey().source().isWithin(staging.source()));
  }
}

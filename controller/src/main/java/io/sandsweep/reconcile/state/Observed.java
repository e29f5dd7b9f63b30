package io.sandsweep.reconcile.state;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.reconcile.plan.Step;
import io.sandsweep.sandbox.Outcome;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.store.Detached;
import io.sandsweep.store.KeepMark;
import io.sandsweep.util.HostPath;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What the last survey showed of one sandbox.
 *
 * @param detached its mounts that were detached lazily, and have not been seen released
 * @param keep set if an operator wants it left alone, or once did
 */
public record Observed(
    Sandbox sandbox, List<Mount> mounts, List<Detached> detached, @Nullable KeepMark keep) {

  /** Of a sandbox that the node no longer has. */
  public static Observed nothingOf(String id, String name) {
    var sandbox = new Sandbox(id, name, List.of(), List.of(), List.of(), Map.of());
    return new Observed(sandbox, List.of(), List.of(), null);
  }

  public boolean isKept() {
    return keep != null && keep.isInForce();
  }

  public boolean hasOnlyFilesLeft() {
    return mounts.isEmpty() && sandbox.cgroups().isEmpty();
  }

  /** A teardown only takes away, so anything new may mean that the sandbox is starting again. */
  boolean hasGrownSince(Observed before) {
    var known = new HashSet<Integer>();
    before.mounts.forEach(mount -> known.add(mount.id()));
    return mounts.stream().anyMatch(mount -> !known.contains(mount.id()))
        || !before.sandbox.cgroups().containsAll(sandbox.cgroups())
        || !before.sandbox.roots().containsAll(sandbox.roots());
  }

  /** A step is done when a survey shows it, whatever its call returned. */
  List<Outcome.Done> confirmed(List<Outcome.Done> claims) {
    Set<HostPath> mounted = mounts.stream().map(Mount::point).collect(Collectors.toSet());
    return claims.stream()
        .distinct()
        .filter(
            done ->
                switch (done.action()) {
                  case UNMOUNT -> !mounted.contains(done.path());
                  case REMOVE_CGROUP -> !sandbox.cgroups().contains(done.path());
                  case REMOVE_DIRECTORY ->
                      !sandbox.roots().contains(done.path())
                          || done.detail().equals(Step.RemoveDirectory.IN_PART);
                  case PROTECT -> sandbox.risks().markers().contains(done.path());
                  case UNPROTECT -> !sandbox.risks().markers().contains(done.path());
                  case ISOLATE,
                      COVER,
                      DETACH_LOOP,
                      DETACH_TMPFS,
                      QUARANTINE,
                      RESTORE_RECORD,
                      LAZY,
                      FORCE,
                      KILL,
                      UNPUBLISH ->
                      true;
                })
        .toList();
  }
}

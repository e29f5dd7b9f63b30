package io.sandsweep.records;

import io.sandsweep.linux.proc.Holder;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.desired.Workload;
import io.sandsweep.sandbox.desired.Workload.HostMount;
import io.sandsweep.sandbox.desired.Workload.Propagation;
import io.sandsweep.sandbox.status.Forecast;
import io.sandsweep.sandbox.status.TracedHolder;
import io.sandsweep.util.HostPath;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Tells which workload is behind a holder, and what to change in it. Pure. */
record Causes(Layout layout) {

  /** A sandbox's own processes are no other workload's doing, and an unseen holder is a guess. */
  boolean isToBlame(Forecast.Held held) {
    Holder.How how = held.by().holder().how();
    return how != Holder.How.TASK
        && how != Holder.How.UNSEEN
        && (held.subject() == null || !sandboxOf(held).equals(Optional.of(held.subject().id())));
  }

  Optional<String> sandboxOf(Forecast.Held held) {
    return layout.ownerOf(held.by().holder().cgroups());
  }

  /** As far as the node alone can tell. */
  Hold.Cause withoutManifest(Forecast.Held held) {
    return new Hold.Cause(bounded(workloadOf(held.by())), null, remedy(held));
  }

  Hold.Cause of(Forecast.Held held, Workload.Manifest manifest) {
    Workload workload = bounded(manifest.workload());
    return mountAtFault(held, manifest.mounts())
        .map(
            mount ->
                new Hold.Cause(
                    workload,
                    new Hold.HostVolume(
                        Bounds.text(mount.volume()),
                        Bounds.text(mount.hostPath().toString()),
                        Bounds.text(mount.container()),
                        Bounds.text(mount.mountPath().toString())),
                    change(held, mount)))
        .orElseGet(() -> new Hold.Cause(workload, null, remedy(held)));
  }

  private String remedy(Forecast.Held held) {
    return Bounds.text(held.by().remedy(layout));
  }

  static Workload bounded(Workload workload) {
    return new Workload(
        Bounds.text(workload.kind()),
        Bounds.text(workload.namespace()),
        Bounds.text(workload.name()));
  }

  private static Workload workloadOf(TracedHolder traced) {
    String sandbox = traced.sandbox();
    Holder holder = traced.holder();
    if (sandbox != null) {
      String noun = traced.noun();
      int slash = sandbox.indexOf('/');
      return new Workload(
          noun.substring(0, 1).toUpperCase(Locale.ROOT) + noun.substring(1),
          sandbox.substring(0, Math.max(0, slash)),
          sandbox.substring(slash + 1));
    }
    if (holder.pid() == 0) {
      return new Workload("Kernel", "", holder.how().label());
    }
    return unitOf(holder.cgroups())
        .map(unit -> new Workload("SystemdUnit", "", unit))
        .orElseGet(() -> new Workload(Workload.PROCESS, "", holder.command()));
  }

  /** systemd puts each unit's cgroup directly in a slice's. A user's own units lie deeper. */
  private static Optional<String> unitOf(List<HostPath> cgroups) {
    for (HostPath cgroup : cgroups) {
      List<HostPath> names = cgroup.names();
      for (int i = names.size() - 1; i > 0; i--) {
        String name = names.get(i).toString();
        if ((name.endsWith(".service") || name.endsWith(".scope"))
            && names.get(i - 1).toString().endsWith(".slice")) {
          return Optional.of(name);
        }
      }
    }
    return Optional.empty();
  }

  /**
   * The path by which the process itself knows what it holds is the best evidence, since a hostPath
   * may lead through a symlink. Among equals, the deepest mount is the one that it sees.
   */
  private static Optional<HostMount> mountAtFault(Forecast.Held held, List<HostMount> mounts) {
    HostPath seen = held.by().holder().inFull().path();
    Comparator<HostMount> likeliest =
        Comparator.<HostMount, Boolean>comparing(mount -> seen.isWithin(mount.mountPath()))
            .thenComparing(mount -> overlaps(held.path(), mount.hostPath()))
            .thenComparingInt(mount -> mount.mountPath().length());
    return mounts.stream()
        .filter(
            mount -> seen.isWithin(mount.mountPath()) || overlaps(held.path(), mount.hostPath()))
        .max(likeliest);
  }

  private static boolean overlaps(HostPath one, HostPath other) {
    return one.isWithin(other) || other.isWithin(one);
  }

  private String change(Forecast.Held held, HostMount mount) {
    String where =
        "volume \"%s\" in container \"%s\""
            .formatted(Bounds.text(mount.volume()), Bounds.text(mount.container()));
    if (held.by().holder().how() == Holder.How.COPY) {
      return mount.propagation() == Propagation.NONE
          ? "Set mountPropagation: HostToContainer on the volumeMount of %s.".formatted(where)
          : "The mount of %s already receives unmounts. Restart the pod, and see whether the program makes a mount namespace of its own."
              .formatted(where);
    }
    if (mount.propagation() == Propagation.BIDIRECTIONAL) {
      return "The mount of %s is Bidirectional, as a storage driver's must be, so leave it. Ask its vendor why it does not let go."
          .formatted(where);
    }
    String propagation =
        mount.propagation() == Propagation.NONE
            ? " Also set mountPropagation: HostToContainer on its volumeMount."
            : "";
    return "Configure the program to skip other pods' volumes. If it needs none of them, narrow the hostPath of %s so that it leaves out %s.%s"
        .formatted(where, layout.home(), propagation);
  }
}

package io.sandsweep.records;

import io.sandsweep.model.HolderKind;
import io.sandsweep.model.Remedy;
import io.sandsweep.model.TracedHolder;
import io.sandsweep.model.Workload;
import io.sandsweep.model.Workload.HostMount;
import io.sandsweep.model.Workload.Propagation;
import io.sandsweep.model.records.Hold;
import io.sandsweep.model.records.HostVolume;
import io.sandsweep.model.text.Reader;
import io.sandsweep.model.text.RemedyText;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.status.Forecast;
import io.sandsweep.util.HostPath;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Tells which workload is behind a holder, and what to change in it. Pure. */
record Causes(Layout layout) {

  /** A sandbox's own processes are no other workload's doing, and an unseen holder is a guess. */
  boolean isToBlame(Forecast.Held held) {
    HolderKind how = held.by().how();
    return how != HolderKind.TASK
        && how != HolderKind.UNSEEN
        && (held.subject() == null || !sandboxOf(held).equals(Optional.of(held.subject().id())));
  }

  Optional<String> sandboxOf(Forecast.Held held) {
    return Optional.ofNullable(held.by().owner().sandboxId());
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
                    new HostVolume(
                        Bounds.text(mount.volume()),
                        Bounds.text(mount.hostPath().toString()),
                        Bounds.text(mount.container()),
                        Bounds.text(mount.mountPath().toString())),
                    change(held, mount)))
        .orElseGet(() -> new Hold.Cause(workload, null, remedy(held)));
  }

  private String remedy(Forecast.Held held) {
    return Bounds.text(
        RemedyText.ofAny(Remedy.against(held.by()), Reader.onNode(layout.platform())));
  }

  static Workload bounded(Workload workload) {
    return new Workload(
        Bounds.text(workload.kind()),
        Bounds.text(workload.namespace()),
        Bounds.text(workload.name()));
  }

  private Workload workloadOf(TracedHolder holder) {
    String sandbox = holder.sandbox();
    if (sandbox != null) {
      String noun = layout.noun();
      int slash = sandbox.indexOf('/');
      return new Workload(
          noun.substring(0, 1).toUpperCase(Locale.ROOT) + noun.substring(1),
          sandbox.substring(0, Math.max(0, slash)),
          sandbox.substring(slash + 1));
    }
    if (holder.pid() == 0) {
      return new Workload("Kernel", "", holder.how().label());
    }
    return Optional.ofNullable(holder.owner().unit())
        .map(unit -> new Workload("SystemdUnit", "", unit))
        .orElseGet(() -> new Workload(Workload.PROCESS, "", holder.command()));
  }

  /**
   * The path by which the process itself knows what it holds is the best evidence, since a hostPath
   * may lead through a symlink. Among equals, the deepest mount is the one that it sees.
   */
  private static Optional<HostMount> mountAtFault(Forecast.Held held, List<HostMount> mounts) {
    HostPath seen = held.by().fullPath();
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
    if (held.by().how() == HolderKind.COPY) {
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

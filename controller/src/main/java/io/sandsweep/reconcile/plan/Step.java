package io.sandsweep.reconcile.plan;

import io.sandsweep.linux.cgroup.Cgroup;
import io.sandsweep.linux.mount.LoopDevice;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.model.Action;
import io.sandsweep.model.FirstHolder;
import io.sandsweep.model.Volume;
import io.sandsweep.model.text.StepText;
import io.sandsweep.sandbox.Hazard;
import io.sandsweep.sandbox.Obstacles;
import io.sandsweep.sandbox.Part;
import io.sandsweep.util.HostPath;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One change to the node. */
public sealed interface Step {
  Action action();

  HostPath path();

  /** Why this step is taken. The journal has it after the reason why the sandbox is over. */
  String detail();

  /** Tells a retry from a new step. */
  record Key(Action action, HostPath path) {}

  default Key key() {
    return new Key(action(), path());
  }

  /** What the journal records of it. A retry gets a new entry only if this has changed. */
  record Content(Key key, String detail, Map<String, String> files) {}

  default Content content() {
    return new Content(key(), detail(), Map.of());
  }

  /** Puts a marker in place or takes it away. No process of the sandbox can notice either. */
  sealed interface OnMarker extends Step {
    /** The sandbox's directory that the marker is in. */
    HostPath root();
  }

  record Protect(HostPath root, Hazard hazard) implements OnMarker {
    @Override
    public Action action() {
      return Action.PROTECT;
    }

    @Override
    public HostPath path() {
      return hazard.marker();
    }

    @Override
    public String detail() {
      return StepText.protect(hazard.cause(), hazard.place());
    }
  }

  record Unprotect(HostPath root, HostPath path, String detail) implements OnMarker {
    @Override
    public Action action() {
      return Action.UNPROTECT;
    }
  }

  /** A step whose call has to reach a mount, and so can hang. */
  sealed interface OnMount extends Step {
    Mount mount();

    @Override
    default HostPath path() {
      return mount().point();
    }

    /** Not {@code equals}: an isolation changes a mount's row. */
    default boolean is(Mount other) {
      return mount().id() == other.id() && path().equals(other.point());
    }
  }

  /** {@code spared} is a mount outside the sandbox that an unmount would otherwise take along. */
  record Isolate(Mount mount, HostPath spared) implements OnMount {
    @Override
    public Action action() {
      return Action.ISOLATE;
    }

    @Override
    public String detail() {
      return StepText.isolate(spared);
    }
  }

  record Unmount(Mount mount) implements OnMount {
    @Override
    public Action action() {
      return Action.UNMOUNT;
    }

    @Override
    public String detail() {
      return StepText.unmount(mount.type(), mount.source().path(), mount.origin());
    }
  }

  record DetachLoop(Mount mount, LoopDevice loop) implements OnMount {
    @Override
    public Action action() {
      return Action.DETACH_LOOP;
    }

    @Override
    public String detail() {
      return StepText.detachLoop(loop.node());
    }
  }

  /** {@code mountIds} are those of all that leaves the tables with it. */
  record Detach(Mount mount, List<Integer> mountIds, boolean endangered) implements OnMount {
    @Override
    public Action action() {
      return Action.LAZY;
    }

    @Override
    public String detail() {
      return StepText.lazy(endangered);
    }
  }

  record Cover(Mount mount) implements OnMount {
    @Override
    public Action action() {
      return Action.COVER;
    }

    @Override
    public String detail() {
      return StepText.cover();
    }
  }

  /** {@code heldBy} is null if the mount is busy and no holder was found. */
  record DetachTmpfs(Mount mount, @Nullable FirstHolder heldBy) implements OnMount {
    @Override
    public Action action() {
      return Action.DETACH_TMPFS;
    }

    @Override
    public String detail() {
      return StepText.detachTmpfs(heldBy);
    }
  }

  record Force(Mount mount) implements OnMount {
    @Override
    public Action action() {
      return Action.FORCE;
    }

    @Override
    public String detail() {
      return StepText.force();
    }
  }

  /** {@code cgroups} are the sandbox's that have a task: at least one. */
  record Kill(List<Cgroup> cgroups) implements Step {
    @Override
    public Action action() {
      return Action.KILL;
    }

    @Override
    public HostPath path() {
      return cgroups.get(0).path();
    }

    @Override
    public String detail() {
      return StepText.kill(pids().size());
    }

    Set<Integer> pids() {
      return cgroups.stream()
          .flatMap(Cgroup::leavesFirst)
          .flatMap(cgroup -> cgroup.processes().stream())
          .collect(Collectors.toSet());
    }
  }

  /** {@code path} is where the volume was mounted. */
  record Unpublish(Volume volume, HostPath path) implements Step {
    @Override
    public Action action() {
      return Action.UNPUBLISH;
    }

    @Override
    public String detail() {
      return StepText.unpublish(volume);
    }
  }

  /** The cgroup and all below it. */
  record RemoveCgroup(Cgroup cgroup) implements Step {
    @Override
    public Action action() {
      return Action.REMOVE_CGROUP;
    }

    @Override
    public HostPath path() {
      return cgroup.path();
    }

    @Override
    public String detail() {
      return StepText.removeCgroup();
    }
  }

  record MoveToQuarantine(HostPath root, Part part) implements Step {
    @Override
    public Action action() {
      return Action.QUARANTINE;
    }

    @Override
    public HostPath path() {
      return part.path();
    }

    @Override
    public String detail() {
      return part.why();
    }
  }

  record RestoreRecord(HostPath root, Obstacles.LostRecord record) implements Step {
    @Override
    public Action action() {
      return Action.RESTORE_RECORD;
    }

    @Override
    public HostPath path() {
      return record.path();
    }

    @Override
    public String detail() {
      return StepText.restoreRecord(record.source());
    }

    @Override
    public Content content() {
      return new Content(key(), detail(), Map.of(path().toString(), record.content()));
    }
  }

  /** Deletes and prunes {@code parts} in order. The root goes only if it is one of them. */
  record RemoveDirectory(HostPath path, List<Part> parts, String detail) implements Step {
    /** The detail of a removal that had to keep something, and so left the directory standing. */
    public static final String IN_PART = "in part";

    @Override
    public Action action() {
      return Action.REMOVE_DIRECTORY;
    }

    @Override
    public Content content() {
      var files = new LinkedHashMap<String, String>();
      for (Part part : parts) {
        if (part.content() != null) {
          files.put(part.path().toString(), part.content());
        }
      }
      return new Content(key(), detail, files.isEmpty() ? Map.of() : files);
    }

    public boolean isWhole() {
      return parts.stream().anyMatch(part -> part.path().equals(path));
    }
  }
}

package io.sandsweep.reconcile;

import io.sandsweep.linux.Cgroup;
import io.sandsweep.linux.HostPath;
import io.sandsweep.linux.Mount;
import io.sandsweep.sandbox.Action;
import io.sandsweep.sandbox.Part;
import java.util.List;

/** One change to the node. */
sealed interface Step {
  Action action();

  HostPath path();

  /** What the journal adds to the sandbox's own reason. */
  String detail();

  /** Tells a retry from a new step. */
  record Key(Action action, HostPath path) {}

  default Key key() {
    return new Key(action(), path());
  }

  /** {@code spared} is a mount outside the sandbox that an unmount would otherwise take along. */
  record Isolate(Mount mount, HostPath spared) implements Step {
    @Override
    public Action action() {
      return Action.ISOLATE;
    }

    @Override
    public HostPath path() {
      return mount.point();
    }

    @Override
    public String detail() {
      return "an unmount below it would also unmount " + spared;
    }
  }

  record Unmount(Mount mount) implements Step {
    @Override
    public Action action() {
      return Action.UNMOUNT;
    }

    @Override
    public HostPath path() {
      return mount.point();
    }

    @Override
    public String detail() {
      return mount.type() + " " + mount.source().path() + " of " + mount.origin();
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
      return "it has no task";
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

  /** Deletes and prunes {@code parts} in order. The root goes only if it is one of them. */
  record RemoveDirectory(HostPath path, List<Part> parts, String detail) implements Step {
    @Override
    public Action action() {
      return Action.REMOVE_DIRECTORY;
    }

    boolean isWhole() {
      return parts.stream().anyMatch(part -> part.path().equals(path));
    }
  }
}

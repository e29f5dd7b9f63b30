package io.sandsweep.reconcile.findings;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.model.Place;
import io.sandsweep.model.VolumeCause;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Finds live sandboxes whose filesystem the kernel has turned read-only, as it does after an I/O
 * error. A mount that was asked for read-only says so itself, and these do not. Pure.
 */
record ReadOnlyMounts(Layout layout, Survey survey) {
  /** These are read-only however they are mounted. */
  private static final Set<String> NEVER_WRITABLE =
      Set.of("squashfs", "erofs", "iso9660", "cramfs", "romfs", "udf", "overlay");

  /** ext4 on newer kernels keeps "rw", and adds a word of its own. */
  private static final Pattern READ_ONLY = Pattern.compile("^ro(,|$)|,emergency_ro(,|$)");

  /** One for each filesystem of a sandbox, however many mounts it has of it. */
  List<Symptom> among(Set<String> live) {
    var symptoms = new ArrayList<Symptom>();
    for (Sandbox sandbox : survey.sandboxes()) {
      var devices = new HashSet<String>();
      for (Mount mount : survey.mountsOf(sandbox)) {
        if (live.contains(sandbox.id())
            && hasTurned(mount)
            && wasAskedForWriting(mount)
            && devices.add(mount.source().device())) {
          symptoms.add(symptom(sandbox, mount).about(sandbox.id()));
        }
      }
    }
    return symptoms;
  }

  /** A FUSE daemon may serve a read-only filesystem under any mount. */
  private boolean hasTurned(Mount mount) {
    return !mount.readOnly()
        && !survey.table().isCovered(mount)
        && !mount.isFuse()
        && !NEVER_WRITABLE.contains(mount.type())
        && READ_ONLY.matcher(mount.options()).find();
  }

  /** Up to 1.32 the kubelet binds a subPath for writing, even if its volume is read-only. */
  private boolean wasAskedForWriting(Mount mount) {
    return !isSubPath(mount)
        || survey.table().mounts().stream()
            .anyMatch(
                it -> mount.source().isWithin(it.source()) && !it.readOnly() && !isSubPath(it));
  }

  private boolean isSubPath(Mount mount) {
    return layout.placeOf(mount.point(), List.of()).kind() == Place.Kind.SUB_PATH;
  }

  private Symptom symptom(Sandbox sandbox, Mount mount) {
    return Symptom.of(
        new VolumeCause.TurnedReadOnly(mount.filesystem()),
        layout.placeOf(mount.point(), sandbox.volumes()));
  }
}

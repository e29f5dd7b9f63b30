package io.sandsweep.sandbox;

import io.sandsweep.model.Volume;
import io.sandsweep.util.HostPath;
import org.jspecify.annotations.Nullable;

/**
 * A path in a sandbox, and what becomes of it.
 *
 * @param why what it is, or why it is kept
 * @param content a small file's text, which goes into the journal before the file is deleted
 */
public record Part(
    HostPath path, Fate fate, String why, @Nullable Volume volume, @Nullable String content) {

  public enum Fate {
    /** Known to be disposable: deleted, with all below it, when the sandbox is removed. */
    DELETE,
    /** Scaffolding or a former mount point: removed with the sandbox, if it then holds no file. */
    PRUNE,
    /** Not known to be disposable: moved to the quarantine when the sandbox is removed. */
    QUARANTINE,
    /** Stranded: moved to the quarantine as soon as the sandbox is unmounted. */
    RESCUE,
    KEEP
  }

  public Part(HostPath path, Fate fate, String why) {
    this(path, fate, why, null, null);
  }

  /**
   * An empty directory that takes a mount point's place when that moves to the quarantine. It is
   * made first, so one of the two names always shows that the mount point has not been removed.
   */
  public static HostPath replacementOf(HostPath mountPoint) {
    return mountPoint.parent().resolve(".sandsweep-replacement");
  }

  public Part with(Fate newFate, String newWhy) {
    return new Part(path, newFate, newWhy, volume, content);
  }
}

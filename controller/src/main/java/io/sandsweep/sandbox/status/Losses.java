package io.sandsweep.sandbox.status;

import io.sandsweep.model.Notice;
import io.sandsweep.model.Reason;
import io.sandsweep.model.Subject;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Remembers which sandboxes have lost files. The risk to those files ends with their loss, and that
 * must not be reported as {@link Reason#RESOLVED}. Not thread-safe.
 */
public final class Losses {
  private static final int REMEMBERED = 256;

  /** Oldest first. */
  private final Set<String> ids = new LinkedHashSet<>();

  public void note(Notice notice) {
    note(notice.reason(), notice.subject());
  }

  /** Of a notice or a finding. */
  public void note(Reason reason, @Nullable Subject subject) {
    if (reason == Reason.DATA_LOST
        && subject != null
        && ids.add(subject.id())
        && ids.size() > REMEMBERED) {
      ids.remove(ids.iterator().next());
    }
  }

  public boolean include(@Nullable Subject subject) {
    return subject != null && ids.contains(subject.id());
  }
}

package io.sandsweep.sandbox;

import io.sandsweep.linux.Holder;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A holder, traced to the sandbox that it runs in.
 *
 * @param noun what its orchestrator calls a sandbox
 * @param sandbox that sandbox's name; null for a process of the host
 */
public record Culprit(Holder holder, String noun, @Nullable String sandbox) {

  public static Culprit trace(
      Holder holder, Layout layout, Function<String, @Nullable String> names) {
    Optional<String> id = layout.ownerOf(holder.cgroups());
    return new Culprit(holder, layout.noun(), id.map(names).or(() -> id).orElse(null));
  }

  /** "filebeat (pid 4121, pod logging/filebeat-x7k2p): open file wal/0001.log". */
  public String describe(Predicate<String> mayName) {
    String what = holder.how().phrase() + " " + holder.path();
    if (holder.pid() == 0) {
      return what;
    }
    if (sandbox != null && !mayName.test(sandbox)) {
      return "a process (pid "
          + holder.pid()
          + ") of another "
          + noun
          + ": "
          + holder.how().phrase();
    }
    String who =
        holder.command()
            + " (pid "
            + holder.pid()
            + (sandbox == null ? "" : ", " + noun + " " + sandbox)
            + ")";
    return holder.how() == Holder.How.TASK ? who : who + ": " + what;
  }
}

package io.sandsweep.sandbox;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.model.Reason;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.sandbox.status.Finding;
import io.sandsweep.util.HostPath;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Something on the node that looks wrong, and is not sandsweep's to change. One that lasts becomes
 * a {@link Finding}, whose rules its sentences follow. One with the reason {@link
 * Reason#POD_OVERDUE} never does: it is a possible cause, for {@link Desired.Known#whyListed}.
 *
 * @param sandbox the id of the sandbox that it is about; null for the node
 * @param excusedBy it is nothing while one of these sandboxes is on the node and not over
 * @param lead where more holders are worth a search
 */
public record Symptom(
    Reason reason,
    HostPath path,
    String summary,
    String advice,
    @Nullable String sandbox,
    Set<String> excusedBy,
    @Nullable Lead lead,
    List<Holder> holders) {

  public static Symptom of(Reason reason, HostPath path, String summary, String advice) {
    return new Symptom(reason, path, summary, advice, null, Set.of(), null, List.of());
  }

  public Symptom about(@Nullable String id) {
    return new Symptom(reason, path, summary, advice, id, excusedBy, lead, holders);
  }

  public Symptom unlessWanted(Set<String> ids) {
    return new Symptom(reason, path, summary, advice, sandbox, ids, lead, holders);
  }

  public Symptom leaking(Mount mount) {
    return following(new Lead.Mounted(mount));
  }

  public Symptom following(Lead next) {
    return new Symptom(reason, path, summary, advice, sandbox, excusedBy, next, holders);
  }

  public Symptom heldBy(List<Holder> found) {
    return new Symptom(reason, path, summary, advice, sandbox, excusedBy, lead, found);
  }

  public String key() {
    return reason.label() + "/" + path;
  }
}

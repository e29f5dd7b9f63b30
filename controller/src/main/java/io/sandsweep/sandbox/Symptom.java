package io.sandsweep.sandbox;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.model.Cause;
import io.sandsweep.model.Place;
import io.sandsweep.util.HostPath;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One piece of evidence that something is wrong. Only the best of a sandbox's becomes its {@link
 * Finding}.
 *
 * @param sandbox the id of the sandbox that it is about; null for the node
 * @param excusedBy it is nothing while one of these sandboxes is on the node and not over
 * @param lead where more holders are worth a search
 */
public record Symptom(
    Cause cause,
    Place place,
    @Nullable String sandbox,
    Set<String> excusedBy,
    @Nullable Lead lead,
    List<Holder> holders) {

  public static Symptom of(Cause cause, Place place) {
    return new Symptom(cause, place, null, Set.of(), null, List.of());
  }

  public static Symptom of(Cause cause, HostPath path) {
    return of(cause, Place.at(path));
  }

  public Symptom about(@Nullable String id) {
    return new Symptom(cause, place, id, excusedBy, lead, holders);
  }

  public Symptom unlessWanted(Set<String> ids) {
    return new Symptom(cause, place, sandbox, ids, lead, holders);
  }

  public Symptom leaking(Mount mount) {
    return following(new Lead.Mounted(mount));
  }

  public Symptom following(Lead next) {
    return new Symptom(cause, place, sandbox, excusedBy, next, holders);
  }

  public Symptom heldBy(List<Holder> found) {
    return new Symptom(cause, place, sandbox, excusedBy, lead, found);
  }

  public HostPath path() {
    return place.path();
  }

  public String key() {
    return cause.name() + "/" + sandbox + "/" + path();
  }
}

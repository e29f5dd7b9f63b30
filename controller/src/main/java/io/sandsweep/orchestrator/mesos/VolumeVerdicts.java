package io.sandsweep.orchestrator.mesos;

import static java.util.Objects.requireNonNull;

import io.sandsweep.model.text.MarathonText;
import io.sandsweep.model.text.PersistentVolumeText;
import io.sandsweep.orchestrator.mesos.PersistentVolume.State;
import io.sandsweep.orchestrator.mesos.PersistentVolume.Step;
import io.sandsweep.util.Text;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Joins the disk, the agent's reservations and Marathon's instances. Pure.
 *
 * @param marathon null if it was not asked
 */
record VolumeVerdicts(
    AgentState agent, @Nullable Marathon marathon, List<VolumeInventory.OnDisk> disk) {
  /** {@code <app, with _ for />#<name>#<uuid>}. */
  private static final Pattern MARATHON_ID = Pattern.compile("(([^#]+)#[^#]+#)[^#]+");

  /** What each of the three knows of one volume. Ids are unique only within a role. */
  record Sighting(
      String id,
      String role,
      VolumeInventory.@Nullable OnDisk disk,
      @Nullable Resource reservation,
      Marathon.@Nullable Instance holder) {}

  private record WayOut(String advice, List<Step> steps) {}

  List<PersistentVolume> all() {
    var keys = new LinkedHashSet<List<String>>();
    disk.forEach(each -> keys.add(List.of(each.id(), each.role())));
    agent.reserved().stream()
        .filter(each -> !each.persistenceId().isEmpty())
        .forEach(each -> keys.add(List.of(each.persistenceId(), each.role())));
    List<Sighting> all =
        keys.stream()
            .map(key -> sight(key.get(0), key.get(1)))
            .sorted(Comparator.comparing(Sighting::id))
            .toList();
    return all.stream().map(each -> describe(each, all)).toList();
  }

  private Sighting sight(String id, String role) {
    return new Sighting(
        id,
        role,
        disk.stream()
            .filter(each -> each.id().equals(id) && each.role().equals(role))
            .findFirst()
            .orElse(null),
        agent.reserved().stream()
            .filter(each -> each.persistenceId().equals(id) && each.role().equals(role))
            .findFirst()
            .orElse(null),
        marathon == null ? null : marathon.holderOf(id).orElse(null));
  }

  private State stateOf(Sighting volume) {
    Marathon.Instance holder = volume.holder;
    if (signOfUse(volume).isPresent()) {
      return State.IN_USE;
    }
    if (holder != null && holder.activity() == Activity.UNREACHABLE) {
      return State.UNREACHABLE;
    }
    if (volume.reservation == null) {
      return State.UNKNOWN_TO_AGENT;
    }
    if (holder != null) {
      return State.STOPPED;
    }
    return marathon != null
            && volume.reservation.label("marathon_framework_id").equals(marathon.frameworkId())
        ? State.UNCLAIMED
        : State.RESERVED;
  }

  private Optional<String> signOfUse(Sighting volume) {
    Marathon.Instance holder = volume.holder;
    if ((volume.disk != null && volume.disk.use() == VolumeUsers.Use.USED)
        || (holder != null && agent.runs(holder.id()))
        || (volume.reservation != null
            && !isAbandoned(volume)
            && agent.runs(volume.reservation.label("marathon_task_id")))) {
      return Optional.of(PersistentVolumeText.USED);
    }
    if (holder == null) {
      return Optional.empty();
    }
    return switch (holder.activity()) {
      // Whatever the agent id: before 1.4.7 a relaunched task keeps showing its old one.
      case RUNNING -> Optional.of(PersistentVolumeText.TASK_RUNS);
      case UNRECOGNIZED -> Optional.of(PersistentVolumeText.TASK_STATE_UNKNOWN);
      case UNREACHABLE ->
          List.of("", agent.id()).contains(holder.agentId())
              ? Optional.of(PersistentVolumeText.TASK_MAY_RUN_HERE)
              : Optional.empty();
      case PRESUMED_STOPPED, STOPPED -> Optional.empty();
    };
  }

  /**
   * MARATHON-8607: its instance now holds another volume of the same name, whose reservation has
   * the same label. So the label no longer tells who uses this one.
   */
  private boolean isAbandoned(Sighting volume) {
    Resource reservation = volume.reservation;
    Matcher id = MARATHON_ID.matcher(volume.id);
    if (marathon == null || volume.holder != null || reservation == null || !id.matches()) {
      return false;
    }
    String label = reservation.label("marathon_task_id");
    List<String> withItsLabel =
        agent.reserved().stream()
            .filter(reservation::sharesReservationWith)
            .map(Resource::persistenceId)
            .toList();
    return marathon.instances().stream()
        .anyMatch(
            instance ->
                instance.volumes().stream()
                    .filter(other -> other.startsWith(id.group(1)))
                    .anyMatch(
                        other ->
                            withItsLabel.contains(other)
                                || AgentState.isTaskOf(label, instance.id())));
  }

  /** Why it is not certain that the volume can be saved, and that nothing needs it. */
  private Optional<String> doubt(Sighting volume) {
    if (volume.disk == null) {
      return Optional.of(PersistentVolumeText.NOT_FOUND);
    }
    if (volume.disk.use() == VolumeUsers.Use.UNSURE) {
      return Optional.of(PersistentVolumeText.LINKS_UNREAD);
    }
    if (!agent.shows(volume.role)) {
      return Optional.of(PersistentVolumeText.ROLE_MAY_BE_HIDDEN);
    }
    if (volume.holder != null) {
      return Optional.of(PersistentVolumeText.STOP_UNCONFIRMED)
          .filter(why -> volume.holder.activity() == Activity.PRESUMED_STOPPED);
    }
    if (marathon == null) {
      return Optional.of(PersistentVolumeText.MARATHON_NOT_ASKED)
          .filter(why -> !appOf(volume).isEmpty());
    }
    return Optional.of(PersistentVolumeText.HOLDERS_UNCLEAR)
        .filter(why -> marathon.unclearApps().contains(appOf(volume)));
  }

  private static String appOf(Sighting volume) {
    Matcher id = MARATHON_ID.matcher(volume.id);
    return id.matches() ? "/" + id.group(2).replace('_', '/') : "";
  }

  private PersistentVolume describe(Sighting volume, List<Sighting> all) {
    State state = stateOf(volume);
    Matcher id = MARATHON_ID.matcher(volume.id);
    WayOut wayOut = wayOut(volume, state, all);
    return new PersistentVolume(
        Text.inert(volume.id),
        Text.inert(volume.role),
        Text.inert(appOf(volume)),
        state,
        volume.disk == null ? null : volume.disk.path().toString(),
        volume.disk == null ? null : volume.disk.bytes(),
        volume.holder == null ? "" : volume.holder.id(),
        id.matches() ? duplicates(volume, id.group(1), all) : List.of(),
        wayOut.advice,
        wayOut.steps);
  }

  private WayOut wayOut(Sighting volume, State state, List<Sighting> all) {
    // Marathon wipes an instance whole, so its other volumes share this one's fate.
    List<Sighting> together = all.stream().filter(other -> goTogether(volume, other)).toList();
    if (state == State.IN_USE) {
      return new WayOut(advice(state, volume), List.of());
    }
    if (together.stream().anyMatch(each -> stateOf(each) == State.IN_USE)) {
      return new WayOut(PersistentVolumeText.SIBLING_IN_USE, List.of());
    }
    RecoverySteps commands = commandsFor(together);
    var steps = new ArrayList<Step>();
    String advice = advice(state, volume);
    if (state == State.STOPPED) {
      steps.add(commands.scaleUp(requireNonNull(volume.holder)));
    }
    steps.addAll(commands.save());
    if (isAbandoned(volume)) {
      steps.addAll(commands.restore());
    }
    if (state == State.UNREACHABLE && volume.reservation != null) {
      String oldId = requireNonNull(volume.holder).agentId();
      Marathon scheduler = requireNonNull(marathon);
      // Marking an id as gone affects every task on it.
      List<Sighting> affected =
          all.stream()
              .filter(it -> it.holder != null && it.holder.agentId().equals(oldId))
              .toList();
      if (scheduler.runsAnythingOn(oldId) || affected.stream().anyMatch(this::cannotBeSaved)) {
        return new WayOut(advice + " " + PersistentVolumeText.DO_NOT_MARK_GONE, steps);
      }
      Recovery recovery = Recovery.of(scheduler.version());
      advice += " " + recovery.advice();
      steps.addAll(commandsFor(affected).recover(oldId, recovery));
    }
    Optional<String> doubt =
        together.stream().map(this::doubt).flatMap(Optional::stream).findFirst();
    if (state != State.RESERVED) {
      advice += doubt.map(why -> " " + PersistentVolumeText.nothingErases(why)).orElse("");
      steps.addAll(doubt.isEmpty() ? commands.erase() : List.of());
    }
    return new WayOut(advice, steps.stream().distinct().toList());
  }

  private boolean cannotBeSaved(Sighting volume) {
    return volume.disk == null || stateOf(volume) == State.IN_USE;
  }

  private RecoverySteps commandsFor(List<Sighting> volumes) {
    return new RecoverySteps(agent, marathon == null ? "" : marathon.address(), volumes);
  }

  private boolean goTogether(Sighting one, Sighting other) {
    return one.equals(other)
        || (one.holder != null && one.holder.equals(other.holder))
        || (one.reservation != null
            && other.reservation != null
            && one.reservation.sharesReservationWith(other.reservation)
            && isAbandoned(one) == isAbandoned(other));
  }

  /** An app with three instances has three volumes of one name, and none is a duplicate. */
  private List<String> duplicates(Sighting volume, String appAndName, List<Sighting> all) {
    Stream<String> candidates =
        stateOf(volume).isLeftOver()
            ? Stream.concat(
                all.stream().map(Sighting::id),
                Stream.ofNullable(marathon)
                    .flatMap(known -> known.instances().stream())
                    .flatMap(instance -> instance.volumes().stream()))
            : all.stream().filter(other -> stateOf(other).isLeftOver()).map(Sighting::id);
    return candidates
        .filter(other -> other.startsWith(appAndName) && !other.equals(volume.id))
        .map(Text::inert)
        .distinct()
        .sorted()
        .toList();
  }

  private String advice(State state, Sighting volume) {
    return switch (state) {
      case IN_USE -> signOfUse(volume).orElseThrow() + " " + PersistentVolumeText.LEAVE_IT;
      case STOPPED -> PersistentVolumeText.STOPPED;
      case UNREACHABLE ->
          PersistentVolumeText.unreachable(
              requireNonNull(volume.holder).agentId(), volume.reservation != null);
      case UNCLAIMED ->
          isAbandoned(volume) ? MarathonText.abandoned() : PersistentVolumeText.UNCLAIMED;
      case UNKNOWN_TO_AGENT -> PersistentVolumeText.UNKNOWN_TO_AGENT;
      case RESERVED ->
          marathon == null
              ? PersistentVolumeText.OWNER_UNKNOWN
              : PersistentVolumeText.OF_ANOTHER_FRAMEWORK;
    };
  }
}

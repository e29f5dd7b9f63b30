package io.sandsweep.model.bundle;

import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that a bundle holds. It is sent to strangers, so each field is chosen, and none is copied
 * from a message: messages quote mount sources, drivers' errors and process titles, which can all
 * hold a credential. These fields are JSON that stays compatible.
 *
 * @param subject the name or id that was asked for
 * @param changes what the vendors of the software at fault should change
 * @param sandboxes all on the node that have it; a pod and its replacement can share a name
 * @param missing what could not be read, or was cut short
 */
public record Bundle(
    int version,
    Instant time,
    String node,
    String subject,
    List<Change> changes,
    Versions versions,
    List<SandboxFacts> sandboxes,
    List<JournalStep> journal,
    List<String> missing) {

  public Bundle {
    Stream.of(time, node, subject, versions).forEach(Objects::requireNonNull);
    changes = List.copyOf(changes);
    sandboxes = List.copyOf(sandboxes);
    journal = List.copyOf(journal);
    missing = List.copyOf(missing);
  }

  /** {@code software} is as the bundle's other fields name it. */
  public record Change(String software, String problem, String change) {
    public Change {
      Stream.of(software, problem, change).forEach(Objects::requireNonNull);
    }
  }

  public record Versions(
      String sandsweep,
      String java,
      String kernel,
      String architecture,
      String orchestrator,
      @Nullable Software kubernetes) {}

  /**
   * One sandbox.
   *
   * @param drivers of its mounted volumes
   * @param mounts its own on the host, and those that they are binds of
   */
  public record SandboxFacts(
      String id,
      String name,
      String standing,
      String reason,
      List<String> drivers,
      List<MountRow> mounts,
      List<String> cgroups,
      List<FindingFacts> findings,
      List<HolderFacts> holders) {}

  /** The causes are names from a fixed list. {@code drivers} are those of the volumes at fault. */
  public record FindingFacts(
      String kind, String cause, List<String> alsoBlocking, String path, List<String> drivers) {}

  /**
   * One holder.
   *
   * @param holds the mount, cgroup or path that it keeps from going
   * @param program the path of its executable
   * @param images its container's; all of its pod's if the container cannot be told
   * @param unit its systemd unit, if it is in no sandbox
   * @param mounts its own namespace's copies of the sandbox's mounts, with those that they are on
   */
  public record HolderFacts(
      int pid,
      String how,
      String path,
      String holds,
      @Nullable String detail,
      @Nullable String program,
      @Nullable String sandbox,
      List<Image> images,
      @Nullable String unit,
      List<MountRow> mounts) {}

  public record Image(String container, String image, String digest) {}

  /**
   * A journal entry.
   *
   * @param files the paths of those that the journal has a copy of
   */
  public record JournalStep(
      Instant time, String id, String step, String path, String reason, List<String> files) {}
}

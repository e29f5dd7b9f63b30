package io.sandsweep.model;

import com.fasterxml.jackson.annotation.JsonIgnore;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What {@code scan} and {@code clean} answer. These fields are their JSON, which is a promise.
 *
 * @param unknown why the desired state is not known
 */
public record Report(
    int version,
    String node,
    boolean known,
    @Nullable String unknown,
    List<SandboxView> sandboxes,
    List<Change> changes,
    List<FindingView> findings) {
  public static final int VERSION = 1;

  /**
   * One sandbox.
   *
   * @param status what it waits for, in sentences
   * @param statusType the {@link Status#name} of that; null from an agent of the first release
   * @param cause that of its one finding, if its teardown is stuck
   * @param due whether anything of it should be gone, and is not
   * @param kept whether an operator has asked that it be left alone
   * @param holders what keeps the sandbox as a whole in use, apart from its tasks
   * @param guards those that hold now, and that an operator can lift
   */
  public record SandboxView(
      String orchestrator,
      String id,
      String name,
      String standing,
      String reason,
      String status,
      @Nullable String statusType,
      @Nullable String cause,
      boolean due,
      boolean kept,
      List<Volume> volumes,
      List<MountView> mounts,
      List<CgroupView> cgroups,
      List<HolderView> holders,
      List<StepView> plan,
      List<Guard> guards) {
    /** Of the sandbox as a whole, and of each mount. */
    public Stream<HolderView> allHolders() {
      return Stream.concat(
          holders.stream(), mounts.stream().flatMap(mount -> mount.holders.stream()));
    }

    @JsonIgnore
    public boolean isWanted() {
      return standing.equals(Standing.WANTED.label());
    }
  }

  public record MountView(String path, String type, List<HolderView> holders) {}

  public record CgroupView(String path, List<HolderView> tasks) {}

  /**
   * A holder or a task.
   *
   * @param detail its thread, device, overlay, namespace or state, in words
   * @param remedyType the name of its {@link Remedy}
   */
  public record HolderView(
      int pid,
      String command,
      String how,
      String path,
      @Nullable String sandbox,
      @Nullable String sandboxId,
      @Nullable String detail,
      String description,
      String remedy,
      String remedyType) {}

  public record StepView(String step, String path, String reason) {}

  /** A step that was taken. {@code detail} names the entry that a quarantine step made. */
  public record Change(String id, String name, String step, String path, @Nullable String detail) {}

  /**
   * A {@link Finding}.
   *
   * @param kind its event's reason
   * @param sandbox a name, which a pod shares with its successor. Only the id tells them apart.
   * @param message the summary, and advice for a shell on the node
   * @param advice for a reader who has kubectl; on Nomad and Mesos, the same as in the message
   * @param alsoBlocking the causes that would remain if this one went
   */
  public record FindingView(
      String kind,
      String cause,
      String path,
      @Nullable String sandbox,
      @Nullable String sandboxId,
      List<Volume> volumes,
      String message,
      String summary,
      String advice,
      List<HolderView> holders,
      List<String> alsoBlocking,
      List<RemedyView> remedies) {
    public boolean isAbout(SandboxView view) {
      return view.id().equals(sandboxId);
    }
  }

  /**
   * A {@link Remedy}.
   *
   * @param command for a shell on the node, if it has one
   * @param kubectl the same for a laptop, if it can be run from there
   */
  public record RemedyView(String type, @Nullable String command, @Nullable String kubectl) {}

  public boolean anythingDue() {
    return sandboxes.stream().anyMatch(SandboxView::due);
  }
}

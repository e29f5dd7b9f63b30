package io.sandsweep.model.text;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.model.Action;
import io.sandsweep.model.FirstHolder;
import io.sandsweep.model.ForceRefusal;
import io.sandsweep.model.HolderDetail;
import io.sandsweep.model.HolderKind;
import io.sandsweep.model.Notice;
import io.sandsweep.model.Place;
import io.sandsweep.model.Platform;
import io.sandsweep.model.Remedy;
import io.sandsweep.model.Status;
import io.sandsweep.model.Subject;
import io.sandsweep.model.Volume;
import io.sandsweep.model.VolumeCause;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** The tests of the words of statuses, notices and holders. */
class StatusMessagesTest {
  private static final Instant NOW = Instant.EPOCH;
  private static final HostPath PATH = HostPath.of("/pods/0/mount");
  private static final Volume DISK = new Volume("data", "disk.example.com", "vol-7");
  private static final Subject POD = new Subject("uid-0", "shop/db-0", true);
  private static final StatusText TEXT = new StatusText(Platform.KUBERNETES, NOW);
  private static final Reader ON_NODE = Reader.onNode(Platform.KUBERNETES);

  static final List<Status> STATUSES =
      List.of(
          new Status.LeftAlone(),
          new Status.NeedsConfirmation(POD),
          new Status.NothingLeft(),
          new Status.DirectoryStillListed(),
          new Status.FilesKept("a record"),
          new Status.InGrace(NOW),
          new Status.InRetention(Duration.ofHours(1), NOW),
          new Status.RetentionPaused(Duration.ofHours(1), VerdictText.nodeIsNotReady()),
          new Status.RetentionOver(),
          new Status.Ready(List.of(Action.UNMOUNT)),
          new Status.TearingDown(),
          new Status.StepFailed(Action.UNMOUNT, "EBUSY"),
          new Status.CannotExamine("EIO"),
          new Status.ProcessesStillRun(),
          new Status.ReportedRunning(),
          new Status.FilesInUse(),
          new Status.FilesMayBeInUse(),
          new Status.HeldDirectory(),
          new Status.DirectoryMayBeHeld(),
          new Status.InTreeBind(),
          new Status.SharedMount(PATH),
          new Status.RecordKept(new VolumeCause.RecordKept(DISK, true, true)),
          new Status.DetachedInUse(PATH.toString()),
          new Status.StepHangs(Action.UNMOUNT, PATH));

  @Test
  void everyKindOfStatusHasASentenceOfItsOwnAndIsInTheReference() throws IOException {
    List<String> kinds =
        Stream.of(Status.class, Status.Blocked.class)
            .flatMap(it -> Stream.of(it.getPermittedSubclasses()))
            .filter(Class::isRecord)
            .map(Class::getSimpleName)
            .toList();

    assertThat(STATUSES).map(Status::name).containsExactlyInAnyOrderElementsOf(kinds);
    assertThat(STATUSES).map(it -> TEXT.of(it, null, null)).doesNotHaveDuplicates();
    assertThat(Files.readString(Path.of("../docs/reference/json.md")))
        .contains(kinds.stream().map(it -> "`" + it + "`").toList());
  }

  @ParameterizedTest
  @FieldSource("STATUSES")
  void statusIsWholeSentencesInKubernetesWords(Status status) {
    assertThat(TEXT.of(status, null, null))
        .matches("([A-Z]|sandsweep).*\\.")
        .doesNotContain("null", "%", "sandbox", "orchestrator", "standing", " due");
  }

  @Test
  void graceNamesWhoIsWaitedForAndHowLong() {
    var grace = new Status.InGrace(NOW.plusSeconds(143));

    assertThat(TEXT.of(grace, null, null))
        .isEqualTo("sandsweep gives the kubelet another 2m23s to finish the teardown.");
    assertThat(new StatusText(Platform.NOMAD, NOW).of(grace, null, null))
        .contains("the Nomad client");
  }

  @Test
  void obstacleIsFollowedByItsHolderAndByWhyItIsNotForced() {
    assertThat(
            TEXT.of(
                new Status.HeldDirectory(),
                new FirstHolder(27, "bash", true),
                new ForceRefusal(ForceRefusal.User.UNSEEN_PROCESS, 9)))
        .containsSubsequence(
            "in use.", "Held by bash (pid 27) and others.", "does not force", "pid 9");
  }

  @Test
  void noticeSaysWhichStepWasTaken() {
    assertThat(notice(new Notice.Escalated(Action.LAZY))).contains("detached (lazy)");
    assertThat(notice(new Notice.Escalated(Action.FORCE))).contains("(force)", "data is lost");
    assertThat(notice(new Notice.Escalated(Action.KILL))).contains("SIGKILL");
    assertThat(notice(new Notice.Escalated(Action.UNPUBLISH)))
        .contains("unpublished by its driver");
    assertThat(notice(new Notice.TmpfsDetached())).contains("detached");
  }

  @Test
  void remedyForAHoldOfTheKernelNamesItsTool() {
    assertThat(RemedyText.of(new Remedy.UndoHold(HolderKind.SWAP, null, 0), ON_NODE))
        .contains("swapoff");
    assertThat(RemedyText.of(new Remedy.StopProcess(7, true), ON_NODE))
        .contains("mount --make-rslave");
    assertThat(RemedyText.of(new Remedy.RestartSandbox("logs/beat", true), ON_NODE))
        .contains("mountPropagation: HostToContainer");
    assertThat(
            RemedyText.of(
                new Remedy.UndoHold(HolderKind.UNSEEN, HolderDetail.Unseen.PART_OF_TABLE, 7),
                ON_NODE))
        .contains("CAP_SYS_CHROOT");
  }

  @Test
  void conditionNamesTheFirstFewPods() {
    assertThat(SummaryText.stuckPods(List.of("a/0", "a/1", "a/2", "a/3", "a/4")))
        .isEqualTo("The teardown of 5 pods is stuck: a/0, a/1, a/2 and 2 more.");
  }

  private static String notice(Notice.What what) {
    return NoticeText.of(new Notice(POD, Place.of(DISK, PATH), what), ON_NODE);
  }
}

package io.sandsweep.e2e.soak;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;

import io.sandsweep.e2e.api.FakeApi;
import io.sandsweep.e2e.api.Fault;
import io.sandsweep.e2e.node.Controller;
import io.sandsweep.e2e.node.Wait;
import io.sandsweep.model.text.StepText;
import java.time.Duration;
import java.util.List;

/** The rounds of the long-lived controller: which fault each has, and what is owed under it. */
final class Rounds {
  static final int PER_API_FAULT = 4;

  private static final int PER_FULL_DISK = 16;
  private static final Duration FAULT_LASTS = Duration.ofSeconds(1);

  /** What the controller owes while a fault of the API lasts, beyond what it always owes. */
  private enum Owed {
    /** It cannot learn that a pod has ended, so it leaves that pod as it is. */
    NO_CHANGE,
    /** It can still learn, so it goes on removing pods. */
    PROGRESS,
    /** It may or may not learn in time. */
    NOTHING_MORE
  }

  private final FakeApi api;
  private final StateDisk disk;
  private final Churn churn;
  private final int podsPerRound;
  private final List<Fault> faults;
  private int round;
  private int apiFaults;
  private int fullDisks;

  Rounds(FakeApi api, StateDisk disk, Churn churn, int podsPerRound, List<Fault> faults) {
    this.api = api;
    this.disk = disk;
    this.churn = churn;
    this.podsPerRound = podsPerRound;
    this.faults = faults;
  }

  void playNext(Controller controller) {
    round++;
    if (round % PER_API_FAULT == 2) {
      withApiFault(controller, faults.get(apiFaults++ % faults.size()));
    } else if (round % PER_FULL_DISK == 3) {
      withFullDisk(controller);
    } else if (round % PER_FULL_DISK == 7) {
      withFullJournal(controller);
    } else {
      addAndAge();
    }
    churn.awaitBacklog(controller, podsPerRound);
  }

  @Override
  public String toString() {
    return "%d API faults, %d full disks".formatted(apiFaults, fullDisks);
  }

  private void withApiFault(Controller controller, Fault fault) {
    api.fail(fault);
    List<ModelPod> wereLive = addAndAge();
    switch (owedUnder(fault)) {
      case NO_CHANGE -> Wait.throughout(FAULT_LASTS, () -> churn.assertUntouched(wereLive));
      case PROGRESS -> churn.awaitBacklog(controller, 0);
      case NOTHING_MORE -> Wait.throughout(FAULT_LASTS, () -> churn.assertUntouched(List.of()));
    }
    if (fault == Fault.STALLED_REPLIES) {
      // The stalled replies never end, so the work resumes only by the controller's own deadline.
      api.recoverButLeaveHanging();
      churn.awaitBacklog(controller, 0);
    }
    api.recover();
  }

  /** A silent watch is cut when its fault ends, because noticing it by itself takes minutes. */
  private static Owed owedUnder(Fault fault) {
    return switch (fault) {
      case DOWN, SERVER_ERROR, FORBIDDEN, NOT_A_LIST, STALLED_REPLIES, THROTTLED -> Owed.NO_CHANGE;
      case CUT_WATCHES, CUT_AFTER_EVENT, BROKEN_WATCHES, EVENTS_FAIL -> Owed.PROGRESS;
      case SECOND_PAGE, STALE_CACHE, SILENT_WATCHES -> Owed.NOTHING_MORE;
    };
  }

  /** The journal has set room aside, so pods are still removed. */
  private void withFullDisk(Controller controller) {
    fullDisks++;
    disk.fill();
    addAndAge();
    churn.awaitBacklog(controller, 0);
    disk.free();
  }

  /** No step may be taken without its entry, and the controller has to say why it stops. */
  private void withFullJournal(Controller controller) {
    fullDisks++;
    int logged = controller.log().length();
    disk.fillWithJournalsRoom();
    addAndAge();
    Wait.eventually(
        () -> {
          // A rotation frees the older file's room, and then the work can go on.
          if (churn.backlog() > 0) {
            assertThat(controller.log().substring(logged).lines())
                .as("the log, while nothing can be journaled")
                .anyMatch(
                    line ->
                        line.contains(StepText.notJournaled("")) && line.contains("No space left"));
          }
        });
    Wait.throughout(FAULT_LASTS, churn::assertEveryChangeIsJournaled);
    disk.free();
  }

  private List<ModelPod> addAndAge() {
    churn.add(podsPerRound);
    return churn.age();
  }
}

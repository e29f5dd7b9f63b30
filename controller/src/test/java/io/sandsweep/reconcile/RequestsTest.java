package io.sandsweep.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.model.Mode;
import io.sandsweep.reconcile.plan.Policy;
import io.sandsweep.reconcile.state.Now;
import io.sandsweep.store.Store;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Whose terms a sandbox gets, on a controller that keeps directories for a week. */
class RequestsTest {
  private static final Policy OWN =
      new Policy(Mode.CLEAN, Duration.ZERO, Duration.ofDays(7), false);
  private static final Policy PLAIN =
      new Policy(Mode.CLEAN, Duration.ZERO, Duration.ofHours(1), false);
  private static final Policy HURRIED = new Policy(Mode.CLEAN, Duration.ZERO, null, true);
  private static final Duration TIMEOUT = Duration.ofMinutes(1);

  private final Requests requests =
      new Requests(
          new Settings(OWN, TIMEOUT, TIMEOUT, OptionalInt.empty(), 1, Settings.Role.CONTROLLER),
          new Store.Writable(null, null, null, List.of()));

  @Test
  void onlyARequestThatSaysSoShortensTheRetention() {
    submit(PLAIN, Set.of(), "a");
    submit(PLAIN, Set.of(Request.Brake.RETENTION), "b");

    assertThat(requests.termsFor("a").policy().retention()).hasDays(7);
    assertThat(requests.termsFor("b").policy().retention()).hasHours(1);
  }

  @Test
  void requestsThatDisagreeTakeTurns() {
    Request first = submit(PLAIN, Set.of());
    submit(HURRIED, Set.of(), "a");
    assertThat(requests.termsFor("a").policy().skipTimers()).isFalse();
    assertThat(requests.termsFor("a").named()).isFalse();

    requests.remove(first);
    survey();

    assertThat(requests.termsFor("a").policy().skipTimers()).isTrue();
  }

  @Test
  void onlyARequestThatNeverHadItsTurnIsRefusedAtItsTimeout() {
    List<Request> served =
        List.of(
            submit(PLAIN, Set.of(), "a"),
            submit(PLAIN, Set.of(), "a"),
            submit(HURRIED, Set.of(), "b"));
    Request waiting = submit(HURRIED, Set.of(), "a");

    requests.refuseOverdue(TIMEOUT.toNanos() - 1);
    assertThat(waiting.result()).isNotDone();
    requests.refuseOverdue(TIMEOUT.toNanos());

    assertThat(waiting.result()).isCompletedExceptionally();
    assertThat(requests.all()).isEqualTo(served);
  }

  private Request submit(Policy policy, Set<Request.Brake> overridden, String... ids) {
    var request = new Request(new Selection(Set.of(ids)), policy, overridden, TIMEOUT);
    requests.add(request, 0);
    survey();
    return request;
  }

  private void survey() {
    requests.admit(requests.unadmitted(), Set.of("a", "b"), new Now(Instant.EPOCH, 0, 1));
  }
}

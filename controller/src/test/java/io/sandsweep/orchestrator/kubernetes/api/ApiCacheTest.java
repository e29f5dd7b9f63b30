package io.sandsweep.orchestrator.kubernetes.api;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.sandbox.desired.Orchestrator;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ApiCacheTest {
  private final ApiCache cache = new ApiCache();
  private final List<String> heard = new ArrayList<>();

  @BeforeEach
  void listen() {
    cache.tell(
        new Orchestrator.Watcher() {
          @Override
          public void mentioned(String id) {
            heard.add(id);
          }

          @Override
          public void changed() {
            heard.add("node");
          }
        });
  }

  @Test
  void theWatchAloneIsNeverAnAnswer() {
    cache.podSeen(pod("a", "Running"));

    assertThat(cache.snapshot()).isEmpty();
  }

  @Test
  void newsThatArrivesDuringAReadOutlivesItsAnswer() {
    cache.readBegins();
    cache.podDeleted(pod("a", "Running"));
    cache.readEnds(new ApiCache.Snapshot(null, List.of(pod("a", "Running"), pod("b", "Running"))));

    assertThat(cache.snapshot().orElseThrow().pods()).containsExactly(pod("b", "Running"));
    assertThat(heard).containsExactly("a");
  }

  @Test
  void onlyAChangeThatMattersIsMentioned() {
    read(pod("a", "Running"));

    cache.podSeen(pod("a", "Running"));
    cache.podSeen(pod("a", "Failed"));

    assertThat(heard).containsExactly("a");
  }

  @Test
  void aFailedReadOrANewListVoidsWhatWasKnown() {
    read(pod("a", "Running"));
    cache.listedAnew();
    assertThat(cache.snapshot()).isEmpty();

    read(pod("a", "Running"));
    cache.readBegins();
    cache.readEnds(null);
    assertThat(cache.snapshot()).isEmpty();
  }

  @Test
  void aFloodOfPodsIsNotHeldAndVoidsWhatWasKnown() {
    read(pod("a", "Running"));
    flood();
    assertThat(cache.snapshot()).isEmpty();

    cache.readBegins();
    flood();
    cache.readEnds(new ApiCache.Snapshot(null, List.of()));
    assertThat(cache.snapshot()).isEmpty();
  }

  private void flood() {
    for (int i = 0; i <= ApiCache.MAX_ENTRIES; i++) {
      cache.podSeen(pod("flood-" + i, "Failed"));
    }
  }

  private void read(PodFacts pod) {
    cache.readBegins();
    cache.readEnds(new ApiCache.Snapshot(null, List.of(pod)));
    assertThat(cache.snapshot()).isPresent();
  }

  private static PodFacts pod(String uid, String phase) {
    return new PodFacts(
        uid,
        "shop/" + uid,
        null,
        phase,
        null,
        null,
        PodFacts.Containers.NOT_STARTED,
        List.of(),
        false,
        Set.of());
  }
}

package io.sandsweep.orchestrator.kubernetes.api;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.orchestrator.ScriptedServer;
import io.sandsweep.orchestrator.ScriptedServer.Call;
import io.sandsweep.util.Backoff;
import io.sandsweep.util.Fields;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ApiWatchTest {
  private static final Duration AMPLE = Duration.ofMinutes(1);

  @AutoClose private final ScriptedServer server = new ScriptedServer();
  @AutoClose private ApiWatch watch;
  private final BlockingQueue<String> heard = new LinkedBlockingQueue<>();

  @Test
  void aCutRightAfterAnEventIsToldAndTheWatchReplaced() throws Exception {
    Call first = begin(AMPLE).send(event("ADDED", 6));
    expect("seen 6");
    first.cut();

    expect("broke");
    Call second = server.next().begin(200);
    expect("returned");
    assertThat(second.head()).contains("watch=true", "resourceVersion=6 ");
  }

  @Test
  void aSilentWatchIsToldAndReplaced() throws Exception {
    Call first = begin(Duration.ofMillis(200));

    expect("broke");
    first.awaitHangUp();
    assertThat(server.next().head()).contains("watch=true", "resourceVersion=5 ");
  }

  @Test
  void bookmarksKeepAWatchOpenAndItsUsualEndIsNoBreak() throws Exception {
    Call first = begin(Duration.ofSeconds(2));
    for (int version = 6; version <= 30; version++) {
      first.send(event("BOOKMARK", version));
      Thread.sleep(100);
    }
    first.end();

    Call second = server.next().begin(200).send(event("DELETED", 31));
    expect("deleted 31");
    assertThat(first.head()).contains("allowWatchBookmarks=true");
    assertThat(second.head()).contains("resourceVersion=30 ");
  }

  @Test
  void aVersionThatIsTooOldBringsANewList() throws Exception {
    begin(AMPLE).send("{\"type\": \"ERROR\", \"object\": {\"code\": 410}}\n");

    expect("broke");
    list(9);
    assertThat(server.next().head()).contains("resourceVersion=9 ");
  }

  @Test
  void anEventThatCannotBeParsedIsNotAskedForAgainForEver() throws Exception {
    begin(AMPLE).send("{oops}\n");
    server.next().begin(200).send("{oops}\n");
    server.next().begin(200).send("{oops}\n");

    assertThat(server.next().head()).doesNotContain("watch=true");
  }

  @Test
  void watchesThatAreCutAfterEachEventGiveWayToANewList() throws Exception {
    Call call = begin(AMPLE);
    for (int version = 6; version <= 8; version++) {
      if (version > 6) {
        call = server.next().begin(200);
        expect("returned");
      }
      call.send(event("ADDED", version));
      expect("seen " + version);
      call.cut();
      expect("broke");
    }

    assertThat(server.next().head()).doesNotContain("watch=true");
  }

  private Call begin(Duration silence) throws Exception {
    var retry = new Backoff(Duration.ofMillis(1), Duration.ofMillis(1));
    watch =
        new ApiWatch(
            ApiClientTest.clientOf(server, AMPLE),
            ApiList.of("api/v1", "pods", PodFacts.FIELDS),
            new ApiWatch.Timing(silence, Duration.ofSeconds(2), retry),
            new ApiWatch.Listener(
                pod -> heard.add("seen " + Fields.text(pod, "/metadata/resourceVersion")),
                pod -> heard.add("deleted " + Fields.text(pod, "/metadata/resourceVersion")),
                () -> heard.add("listed"),
                () -> heard.add(watch.isUnbroken() ? "returned" : "broke")));
    var begun = watch.start();
    list(5);
    Call call = server.next().begin(200);
    assertThat(begun.get(10, SECONDS)).isTrue();
    return call;
  }

  private void list(int version) throws Exception {
    String list = "{\"metadata\": {\"resourceVersion\": \"%d\"}, \"items\": []}";
    server.next().begin(200).send(list.formatted(version)).end();
    expect("listed");
  }

  private void expect(String news) throws InterruptedException {
    assertThat(heard.poll(10, SECONDS)).isEqualTo(news);
  }

  private static String event(String type, int version) {
    return "{\"type\": \"%s\", \"object\": {\"metadata\": {\"resourceVersion\": \"%d\"}}}\n"
        .formatted(type, version);
  }
}

package io.sandsweep.orchestrator.nomad;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.orchestrator.JsonApi;
import io.sandsweep.orchestrator.ScriptedServer;
import io.sandsweep.util.Fields;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class BlockingQueryTest {
  @AutoClose private final ScriptedServer server = new ScriptedServer();
  private final BlockingQueue<String> heard = new LinkedBlockingQueue<>();
  private volatile Thread follower;

  @AfterEach
  void stop() {
    follower.interrupt();
  }

  @Test
  void aQueryThatIsCutOrFallsSilentIsToldAndReplaced() throws Exception {
    var api = new JsonApi("--url", server.url(), Map.of(), null);
    var query =
        new BlockingQuery<String>(
            (parameters, timeout) -> {
              follower = Thread.currentThread();
              assertThat(timeout).isLessThan(Duration.ofMinutes(2));
              var reply = api.get("/" + parameters, Fields.of(), Duration.ofSeconds(1));
              return new BlockingQuery.Result<>(reply.json().asString(), reply.headers());
            });
    var tried = query.start((before, after) -> heard.add(String.valueOf(after)));
    answerAtOnce();
    assertThat(tried.get(10, SECONDS)).isTrue();

    server.next().begin(200).cut();
    assertThat(heard.poll(10, SECONDS)).isEqualTo("null");
    answerAtOnce();

    assertThat(server.next().head()).contains("index=7&");
    assertThat(heard.poll(10, SECONDS)).isEqualTo("null");
    answerAtOnce();
  }

  private void answerAtOnce() throws Exception {
    var call = server.next();
    assertThat(call.head()).contains("index=0&");
    call.begin(200, "X-Nomad-Index: 7").send("\"ready\"").end();
    assertThat(heard.poll(10, SECONDS)).isEqualTo("ready");
  }
}

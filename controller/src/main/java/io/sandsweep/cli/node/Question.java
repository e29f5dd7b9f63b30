package io.sandsweep.cli.node;

import io.sandsweep.util.Durations;
import io.sandsweep.util.Json;
import io.sandsweep.util.console.Exit;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;

/**
 * Something that a command can ask the running controller, with {@link ThisNode#ask}. Both types
 * travel as JSON; {@link RunCommand} says who answers.
 */
record Question<P, A>(String name, Class<P> parameters, Class<A> answer) {
  static final Duration ANSWER_WITHIN = Duration.ofSeconds(15);

  /** An answer takes memory. Work that waits takes none, and must not keep a question out. */
  private static final Semaphore ANSWERING = new Semaphore(8);

  /** The way back to the command that asked. */
  interface Asker {
    /** Fails if the command has hung up. */
    void tell(String progress) throws IOException;
  }

  /** Works out an answer on the asker's own thread. It refuses with an {@link Exit.Failure}. */
  interface Answerer<P, A> {
    A answer(P parameters, Asker asker) throws IOException, InterruptedException;
  }

  /** The controller's side of a question. */
  record Handler(String name, Answerer<JsonNode, Object> answerer) {}

  /** For a question that changes nothing, and that the controller answers at once. */
  Handler answeredBy(Function<P, CompletableFuture<A>> controller) {
    return workedOutBy(
        (asked, asker) -> {
          String trouble;
          ANSWERING.acquire();
          try {
            return controller.apply(asked).get(ANSWER_WITHIN.toSeconds(), TimeUnit.SECONDS);
          } catch (ExecutionException failure) {
            trouble = "the controller cannot answer: " + failure.getCause();
          } catch (TimeoutException busy) {
            trouble = "the controller has not answered in " + Durations.format(ANSWER_WITHIN);
          } finally {
            ANSWERING.release();
          }
          throw new Exit.Failure(Exit.CANNOT_KNOW, trouble);
        });
  }

  Handler workedOutBy(Answerer<P, A> answerer) {
    return new Handler(
        name, (json, asker) -> answerer.answer(Json.MAPPER.treeToValue(json, parameters), asker));
  }
}

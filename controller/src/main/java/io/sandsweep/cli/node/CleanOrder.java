package io.sandsweep.cli.node;

import io.sandsweep.model.Mode;
import io.sandsweep.model.Report;
import io.sandsweep.reconcile.EffectRunner;
import io.sandsweep.reconcile.Request;
import io.sandsweep.reconcile.Selection;
import io.sandsweep.reconcile.plan.Allowance;
import io.sandsweep.reconcile.plan.Policy;
import io.sandsweep.util.console.Exit;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A {@link Request}, on its way from {@code clean} to the controller that carries it out. */
record CleanOrder(
    Selection selection,
    Duration grace,
    @Nullable Duration retention,
    boolean now,
    Allowance allowance,
    Set<Request.Brake> overridden,
    Duration timeout) {
  private static final Question<CleanOrder, Answer> QUESTION =
      new Question<>("clean", CleanOrder.class, Answer.class);
  private static final Duration HEARTBEAT = Duration.ofMillis(300);

  /** {@code report} is null if the Node's label says observe. */
  private record Answer(@Nullable Report report) {}

  Request request() {
    return new Request(
        selection, new Policy(Mode.CLEAN, grace, retention, now, allowance), overridden, timeout);
  }

  /** Closes the connection. */
  Report handTo(SocketChannel controller, String scope, Consumer<String> progress) {
    Report report =
        ControlSocket.ask(controller, scope, QUESTION, this, timeout, progress)
            .orElseThrow(
                () ->
                    new Exit.Failure(
                        Exit.CANNOT_KNOW,
                        "the controller stopped before it had finished, or has not answered within the timeout; sandsweep history shows what it began"))
            .report;
    if (report == null) {
      throw new Request.OnlyObservingException();
    }
    return report;
  }

  static Question.Handler carriedOutBy(EffectRunner controller) {
    return QUESTION.workedOutBy((order, asker) -> carryOut(order.request(), controller, asker));
  }

  private static Answer carryOut(Request request, EffectRunner controller, Question.Asker asker)
      throws IOException, InterruptedException {
    // This fails if the command gave up while the controller was stopped. Its order then no longer
    // counts.
    asker.tell(request.progress());
    controller.submit(request);
    try {
      while (true) {
        try {
          return new Answer(request.result().get(HEARTBEAT.toMillis(), TimeUnit.MILLISECONDS));
        } catch (TimeoutException stillWorking) {
          asker.tell(request.progress());
        }
      }
    } catch (ExecutionException refused) {
      if (refused.getCause() instanceof Request.OnlyObservingException) {
        return new Answer(null);
      }
      throw failureOf(refused.getCause());
    } finally {
      request.result().cancel(false);
    }
  }

  static Exit.Failure failureOf(@Nullable Throwable refusal) {
    int code = refusal instanceof Selection.NoSuchSandboxException ? Exit.USAGE : Exit.CANNOT_KNOW;
    return new Exit.Failure(
        code, refusal == null ? "the request failed" : String.valueOf(refusal.getMessage()));
  }
}

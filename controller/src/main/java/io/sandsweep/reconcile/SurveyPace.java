package io.sandsweep.reconcile;

import static java.util.Objects.requireNonNull;

import io.sandsweep.util.DutyCycleLimiter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;

/**
 * How long the survey for a piece of news can wait. On a busy node, pods and mounts change all the
 * time, and few of the changes matter.
 *
 * <p>While all is well, news is routine and waits longest. The orchestrator removes nearly every
 * sandbox by itself, so the survey is hurried only for one that has ended and is still there.
 */
final class SurveyPace {
  /** For news that may matter. */
  static final Duration LATEST = Duration.ofSeconds(15);

  private static final Duration LATEST_FOR_ROUTINE = Duration.ofMinutes(1);
  private static final Duration BURST = Duration.ofMillis(100);

  /** Several surveys of a small node, and less than one of a large node. */
  private static final Duration ROUTINE_BURST = Duration.ofMillis(40);

  /** How long an ordinary teardown takes. A check before that would often be a false alarm. */
  private static final Duration TEARDOWN = Duration.ofSeconds(5);

  /** When to check whether a sandbox has gone, in {@link Environment#nanos}. */
  private record Window(long from, long until) {
    Window orEarlier(Window other) {
      return until - other.until <= 0 ? this : other;
    }
  }

  private final Environment environment;
  private final Runnable surveyNow;
  private final BooleanSupplier isAllWell;
  private final DutyCycleLimiter news;
  private final DutyCycleLimiter routine;
  private final Batcher checks;

  /** A delay postpones the start of the grace and of {@code --stuck-after}. This is the shorter. */
  private final Duration timer;

  /** The sandboxes that have ended since the last survey began, and are not checked yet. */
  private final Map<String, Window> ended = new HashMap<>();

  private boolean hasSurveyed;

  /** {@code isAllWell} says whether the watch announces every end, and no sandbox is stuck. */
  SurveyPace(
      Environment environment, Settings settings, BooleanSupplier isAllWell, Runnable surveyNow) {
    this.environment = environment;
    this.isAllWell = isAllWell;
    timer = shorter(settings.policy().grace(), settings.stuckAfter());
    news = new DutyCycleLimiter(500, BURST, LATEST, environment.nanos());
    routine = new DutyCycleLimiter(1000, ROUTINE_BURST, LATEST_FOR_ROUTINE, environment.nanos());
    this.surveyNow = surveyNow;
    checks = new Batcher(environment, ended::containsKey, this::check);
  }

  private void check(List<String> ids, Runnable finished) {
    long now = environment.nanos();
    var ripe = new ArrayList<String>();
    for (String id : ids) {
      Window window = requireNonNull(ended.get(id));
      if (now - window.from >= 0) {
        ended.remove(id);
        ripe.add(id);
      } else {
        checks.add(id, Duration.ofNanos(window.until - now));
      }
    }
    if (ripe.isEmpty()) {
      finished.run();
      return;
    }
    environment.anyRemains(
        ripe,
        any -> {
          finished.run();
          if (any) {
            surveyNow.run();
          }
        });
  }

  void surveyBegan() {
    ended.clear();
  }

  void surveyTook(Duration time, long began) {
    news.spent(time, began);
    // Every survey counts here, so on a large node routine news waits for the resync. The first
    // mostly loads classes, and says nothing about the node.
    if (hasSurveyed) {
      routine.spentOutOfTurn(time, environment.nanos());
    }
    hasSurveyed = true;
  }

  Duration forAMount() {
    return (isAllWell.getAsBoolean() ? routine : news).restLeft(environment.nanos());
  }

  Duration forAMention() {
    return isAllWell.getAsBoolean() ? shorter(forAMount(), timer) : forAnEnd();
  }

  /**
   * For a sandbox that has ended: returns how long its survey can wait if the sandbox goes. If it
   * stays, the survey is made within {@code patience}, or sooner.
   */
  Duration unlessItRemains(String id, Duration patience) {
    Duration soon = shorter(patience, forAnEnd());
    Duration late = forAMention();
    if (soon.isZero() || soon.compareTo(late) >= 0) {
      return soon;
    }
    long now = environment.nanos();
    var window = new Window(now + shorter(soon, TEARDOWN).toNanos(), now + soon.toNanos());
    ended.merge(id, window, Window::orEarlier);
    checks.add(id, soon);
    return late;
  }

  Duration forAnEnd() {
    Duration forABatchOfChecks = shorter(forAMount(), TEARDOWN.multipliedBy(2));
    Duration rest = Collections.max(List.of(news.restLeft(environment.nanos()), forABatchOfChecks));
    return shorter(rest, timer.dividedBy(4));
  }

  private static Duration shorter(Duration one, Duration other) {
    return Collections.min(List.of(one, other));
  }
}

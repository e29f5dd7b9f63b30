package io.sandsweep.reconcile;

import io.sandsweep.model.Subject;
import io.sandsweep.reconcile.findings.Audit;
import io.sandsweep.reconcile.findings.Diagnoser;
import io.sandsweep.reconcile.findings.LastingSymptoms;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.sandbox.desired.Inquiry;
import io.sandsweep.util.Alarm;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gathers evidence after each resync: an {@link Audit} of the node, and then an {@link Inquiry} if
 * something is wrong. Both run beside the teardowns, so that none waits for them.
 */
final class Auditor {
  private static final Logger LOG = LoggerFactory.getLogger(Auditor.class);

  /** Symptoms that come one after another are looked at again together. */
  private static final Duration SLACK = Duration.ofMillis(250);

  private static final Duration AFTER_A_FAILED_INQUIRY = Duration.ofSeconds(10);

  private final Environment environment;
  private final Layout layout;
  private final SandboxCache sandboxes;
  private final StatusPublisher status;
  private final Duration stuckAfter;
  private final LastingSymptoms lasting;
  private final Alarm nextResync;

  private Map<Subject, Instant> startingSince = Map.of();
  private Inquiry lastInquiry = Inquiry.NONE;
  private boolean running;
  private boolean missedAResync;
  private String lastFailure = "";

  Auditor(
      Environment environment,
      Layout layout,
      SandboxCache sandboxes,
      StatusPublisher status,
      Duration stuckAfter,
      Alarm nextResync) {
    this.environment = environment;
    this.layout = layout;
    this.sandboxes = sandboxes;
    this.status = status;
    this.stuckAfter = stuckAfter;
    this.lasting = new LastingSymptoms(stuckAfter);
    this.nextResync = nextResync;
  }

  void auditSoon() {
    nextResync.within(SLACK);
  }

  void audit(Survey survey, Desired.Known known, Runnable done) {
    missedAResync = running;
    if (!running) {
      running = true;
      new Round(known, done).audit(survey);
    }
  }

  /** One audit, and the inquiry that follows it. */
  private final class Round {
    private final Desired.Known known;
    private final Runnable done;
    private final Instant began = environment.time();
    private final List<Subject> late = status.late();
    private final Set<String> lateIds = late.stream().map(Subject::id).collect(Collectors.toSet());
    private final Predicate<Symptom> hasLasted;

    Round(Desired.Known known, Runnable done) {
      this.known = known;
      this.done = done;
      hasLasted = lasting.lastingAt(known, lateIds, began);
    }

    void audit(Survey survey) {
      environment.audit(
          Audit.of(layout, survey, sandboxes.all(), known, hasLasted, lasting.reported()),
          this::inquire,
          failure -> ended(failure.toString()));
    }

    private void inquire(Audit.Result result) {
      var questions =
          new Inquiry.Questions(late, notStarting(known, began), result.blamesADriver(hasLasted));
      if (questions.isEmpty()) {
        report(result, Inquiry.NONE, "");
        return;
      }
      environment.inquire(
          questions,
          inquiry -> report(result, inquiry, ""),
          failure -> {
            nextResync.within(AFTER_A_FAILED_INQUIRY);
            report(result, lastInquiry, failure.toString());
          });
    }

    private void report(Audit.Result result, Inquiry inquiry, String failure) {
      ended(failure);
      lastInquiry = inquiry;
      List<Symptom> symptoms =
          Stream.concat(result.symptoms().stream(), inquiry.symptoms().stream()).toList();
      LastingSymptoms.Review review = lasting.review(symptoms, known, lateIds, began);
      review
          .nextDue()
          .ifPresent(due -> nextResync.within(Duration.between(began, due).plus(SLACK)));
      status.audited(
          new Diagnoser.Audited(
              review.lasting(),
              inquiry,
              failure.isEmpty() ? lateIds : Set.of(),
              !failure.isEmpty()),
          began,
          result.counts());
      done.run();
    }
  }

  private List<Subject> notStarting(Desired.Known known, Instant now) {
    Map<Subject, Instant> before = startingSince;
    startingSince =
        known.starting().stream()
            .collect(Collectors.toMap(it -> it, it -> before.getOrDefault(it, now)));
    return known.starting().stream()
        .filter(it -> !now.isBefore(before.getOrDefault(it, now).plus(stuckAfter)))
        .toList();
  }

  private void ended(String failure) {
    running = false;
    if (!failure.isEmpty() && !failure.equals(lastFailure)) {
      LOG.warn("cannot gather new evidence, so the findings may be out of date: {}", failure);
    }
    lastFailure = failure;
    if (missedAResync) {
      auditSoon();
    }
  }
}

package io.sandsweep.e2e.node;

import static io.sandsweep.e2e.api.Json.text;

import io.sandsweep.model.Status;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.assertj.core.api.AbstractAssert;
import tools.jackson.databind.JsonNode;

/** Assertions on a command's result. A failure shows all that the command printed. */
public final class ResultAssert extends AbstractAssert<ResultAssert, Result> {
  ResultAssert(Result result) {
    super(result, ResultAssert.class);
  }

  public ResultAssert exitedWith(int code) {
    return check(actual.exitCode() == code, "exit code " + code);
  }

  /** Nothing that is due is left. */
  public ResultAssert isDone() {
    return exitedWith(0);
  }

  /** Something is left. The JVM also exits with 1 when it crashes, but then prints no result. */
  public ResultAssert isStuck() {
    return exitedWith(1).check(!actual.out().isBlank(), "a result");
  }

  /** It exits with 3, and its JSON gives a reason that holds these words. */
  public ResultAssert cannotKnow(String... words) {
    exitedWith(3).check(text(actual.json(), "/known").equals("false"), "\"known\": false");
    String reason = text(actual.json(), "/unknown");
    return check(!reason.isBlank(), "a reason").contains("the reason", reason, words);
  }

  /** It exits with 2, and prints only one line, on standard error, that holds these words. */
  public ResultAssert isRefused(Object... words) {
    exitedWith(2).check(actual.out().isEmpty(), "nothing on standard output");
    return check(actual.err().lines().count() == 1, "one line on standard error").logs(words);
  }

  public ResultAssert prints(Object... words) {
    return contains("standard output", actual.out(), words);
  }

  public ResultAssert logs(Object... words) {
    return contains("standard error", actual.err(), words);
  }

  public ResultAssert hasStanding(TestPod pod, String standing) {
    return check(text(actual.sandbox(pod), "/standing").equals(standing), pod + " " + standing);
  }

  public ResultAssert hasStatus(TestPod pod, Class<? extends Status> status) {
    return check(
        text(actual.sandbox(pod), "/statusType").equals(status.getSimpleName()),
        pod + " " + status.getSimpleName());
  }

  /** As a holder of a mount, or as a task in a cgroup. */
  public ResultAssert names(Holder holder) {
    return names(holder, entry -> true, "");
  }

  public ResultAssert names(Holder holder, String how) {
    return names(holder, entry -> text(entry, "/how").equals(how), " holding by " + how);
  }

  public ResultAssert namesInPod(Holder holder, TestPod pod) {
    return names(holder, entry -> text(entry, "/sandbox").equals(pod.name()), " in " + pod);
  }

  public ResultAssert changedNothing() {
    return check(actual.items("changes").isEmpty(), "no changes");
  }

  private ResultAssert names(Holder holder, Predicate<JsonNode> detail, String described) {
    List<JsonNode> entries =
        Stream.of("holders", "tasks")
            .flatMap(field -> actual.json().findValues(field).stream())
            .flatMap(JsonNode::valueStream)
            .filter(entry -> entry.path("pid").asInt(0) == holder.pid())
            .filter(entry -> text(entry, "/command").equals(holder.command()))
            .toList();
    return check(entries.stream().anyMatch(detail), "an entry for " + holder + described);
  }

  private ResultAssert contains(String place, String text, Object[] words) {
    for (Object word : words) {
      check(text.contains(word.toString()), "\"" + word + "\" in " + place);
    }
    return this;
  }

  private ResultAssert check(boolean holds, String expectation) {
    if (!holds) {
      throw failure("Expected %s from %s", expectation, actual);
    }
    return this;
  }
}

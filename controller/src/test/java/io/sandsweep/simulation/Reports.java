package io.sandsweep.simulation;

import io.sandsweep.model.Finding;
import io.sandsweep.model.Notice;
import io.sandsweep.model.Reason;
import io.sandsweep.sandbox.status.Forecast;
import io.sandsweep.sandbox.status.NodeStatus;
import io.sandsweep.sandbox.status.Reporter;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** What the controller has told its reporters. */
final class Reports implements Reporter {
  final List<Notice> notices = new ArrayList<>();
  NodeStatus status;
  int retries;
  Consumer<Forecast> onForecast = forecast -> {};

  @Override
  public void observed(NodeStatus latest) {
    status = latest;
  }

  @Override
  public void foreseen(NodeStatus latest, Forecast forecast) {
    onForecast.accept(forecast);
  }

  @Override
  public void happened(Notice notice) {
    notices.add(notice);
  }

  @Override
  public void retried() {
    retries++;
  }

  long count(String id, Reason reason) {
    return notices.stream()
        .filter(it -> it.reason() == reason && it.subject().id().equals(id))
        .count();
  }

  List<Reason> findingsOf(ModelPod pod) {
    return status.findings().stream()
        .filter(it -> it.subject() != null && it.subject().id().equals(pod.id))
        .map(Finding::reason)
        .toList();
  }
}

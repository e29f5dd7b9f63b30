package io.sandsweep.model.text;

import io.sandsweep.model.CommandLine;
import io.sandsweep.model.DataCause;
import io.sandsweep.model.Diagnosis;
import io.sandsweep.model.Finding;
import io.sandsweep.model.HolderKind;
import io.sandsweep.model.Platform;
import io.sandsweep.model.Report;
import io.sandsweep.model.Subject;
import io.sandsweep.model.TracedHolder;
import io.sandsweep.model.Volume;
import java.util.List;
import java.util.stream.Stream;

/** A finding for one reader: what is wrong, the evidence, and what to do. */
public record FindingText(Finding finding, Reader reader) {
  public String message() {
    return Sentences.join(summary(), advice());
  }

  /** What is wrong, and who is behind it. */
  public String summary() {
    return Sentences.join(
        problemOf(finding.diagnosis()),
        Sentences.join(finding.alsoBlocking().stream().map(it -> "Also: " + problemOf(it))),
        finding.refusal() == null ? "" : StatusText.of(finding.refusal(), reader.platform()));
  }

  /** The remedies, in the order in which to try them. */
  public String advice() {
    return Sentences.join(
        finding
            .diagnoses()
            .flatMap(
                it ->
                    Stream.concat(
                        it.remedies().stream().map(remedy -> RemedyText.of(remedy, reader)),
                        Stream.of(messageOf(it).advice()))));
  }

  /** Whether the advice has a command of the plugin, which tells the reader more. */
  public boolean leadsToThePlugin() {
    return finding
        .diagnoses()
        .flatMap(it -> it.remedies().stream())
        .anyMatch(it -> it.command().orElse(null) instanceof CommandLine.Sandsweep);
  }

  private String problemOf(Diagnosis diagnosis) {
    List<TracedHolder> holders = diagnosis.holders();
    String problem = messageOf(diagnosis).problem();
    if (holders.isEmpty()) {
      return problem;
    }
    String lead = holders.get(0).how() == HolderKind.TASK ? " Processes: " : " Held by ";
    return problem + lead + HolderText.describe(holders, reader) + ".";
  }

  private Message messageOf(Diagnosis diagnosis) {
    return CauseMessages.of(diagnosis.cause(), new Message.Context(diagnosis.place(), reader));
  }

  /** For the JSON of a node, which both a shell there and the plugin print. */
  public static Report.FindingView view(Finding finding, Platform platform, String node) {
    Reader onNode = Reader.onNode(platform);
    Reader remote = platform == Platform.KUBERNETES ? Reader.withKubectl(node) : onNode;
    var text = new FindingText(finding, onNode);
    Subject subject = finding.subject();
    return new Report.FindingView(
        finding.reason().label(),
        finding.cause().name(),
        finding.path().toString(),
        subject == null ? null : subject.name(),
        subject == null ? null : subject.id(),
        volumesOf(finding),
        text.message(),
        text.summary(),
        new FindingText(finding, remote).advice(),
        finding.holders().stream().map(it -> HolderText.view(it, onNode)).toList(),
        finding.alsoBlocking().stream().map(it -> it.cause().name()).toList(),
        finding
            .diagnoses()
            .flatMap(it -> it.remedies().stream())
            .distinct()
            .map(
                it ->
                    new Report.RemedyView(
                        it.name(),
                        RemedyText.commandFor(it, onNode).map(onNode::spell).orElse(null),
                        RemedyText.commandFor(it, remote)
                            .filter(command -> !(command instanceof CommandLine.Shell))
                            .map(remote::spell)
                            .orElse(null)))
            .toList());
  }

  private static List<Volume> volumesOf(Finding finding) {
    return finding
        .diagnoses()
        .flatMap(
            it ->
                Stream.concat(
                    Stream.ofNullable(it.place().volume()),
                    it.cause() instanceof DataCause.SharedDevice shared
                        ? Stream.of(shared.other())
                        : Stream.empty()))
        .distinct()
        .toList();
  }
}

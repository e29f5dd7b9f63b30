package io.sandsweep.cli.node;

import io.sandsweep.cli.config.NodeOptions;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.sys.IoTask;
import io.sandsweep.model.JournalEntry;
import io.sandsweep.model.KeepResult;
import io.sandsweep.model.text.StepText;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.store.Journal;
import io.sandsweep.store.KeepFiles;
import io.sandsweep.store.KeepList;
import io.sandsweep.store.KeepMark;
import io.sandsweep.store.NewerFormatException;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Make sandsweep leave what is left of a pod alone, so that you can examine it.",
      "The kubelet can still remove it. This also works for a Nomad allocation or a Mesos container."
    },
    footer = {
      "",
      "Examples:",
      "  sandsweep keep shop/db-0",
      "  sandsweep keep 6f1c2a9e-8b1d-4c55-9d0e-3a7b5c1e2f40 --undo"
    })
public final class KeepCommand implements Callable<Integer> {
  private static final Duration POLL = Duration.ofMillis(50);
  private static final int POLLS = 60;

  @Parameters(
      paramLabel = "ID",
      description = "The pod's namespace/name, or the id that scan shows.")
  String id = "";

  @Option(
      names = "--undo",
      description =
          "Let sandsweep tear the pod down again. --grace and --retention then start over.")
  boolean undo;

  @Mixin Output output;
  @Mixin NodeOptions options;

  @Override
  public Integer call() throws IOException, InterruptedException {
    id = SandboxNames.toIds(options, List.of(id)).get(0);
    ThisNode node = ThisNode.open(options);
    Layout layout = node.layout();
    Optional<String> found = nameOn(node, layout);
    var files = new KeepFiles(layout.home());
    String name = found.orElse(id);
    if (undo) {
      var list = new KeepList(node.stateDirectory(), files);
      if (!node.host().call(() -> undo(list, name)) && found.isEmpty()) {
        throw noSuchSandbox();
      }
    } else if (found.isPresent()) {
      keep(node, files, name);
    } else {
      throw noSuchSandbox();
    }
    var answer = new KeepResult(Output.VERSION, id, name, !undo, !undo && staysBusy(node));

    output.print(answer, () -> Output.line(sentence(answer)));
    return answer.callInFlight() ? Exit.SOMETHING_LEFT : Exit.DONE;
  }

  private Exit.Failure noSuchSandbox() {
    return new Exit.Failure(
        Exit.USAGE,
        "nothing on this node has the id " + id + ". To list the ids, run `sandsweep scan`");
  }

  private Optional<String> nameOn(ThisNode node, Layout layout) throws IOException {

    return node.host().call(() -> layout.find(MountTable.read())).stream()
        .filter(sandbox -> sandbox.id().equals(id))
        .map(Sandbox::name)
        .findFirst();
  }

  /**
   * One of the mark's two copies is enough. It stops sandsweep, so it must work even without the
   * journal.
   */
  private void keep(ThisNode node, KeepFiles files, String name) throws IOException {
    Optional<IOException> notListed =
        failureOf(
            () -> {
              var list = new KeepList(node.stateDirectory(), files);
              return node.host().call(() -> addToList(list, name));
            });
    Optional<IOException> noFile =
        failureOf(
            () ->
                node.host()
                    .call(
                        () -> {
                          files.add(id);
                          return files;
                        }));
    if (notListed.isPresent() && noFile.isPresent()) {
      throw new Exit.Failure(
          Exit.CANNOT_KNOW,
          "%s is not kept: %s; %s. To stop every step on this node, set its mode to observe"
              .formatted(name, notListed.get().getMessage(), noFile.get().getMessage()));
    }
    notListed
        .or(() -> noFile)
        .ifPresent(
            failure ->
                Output.warn(
                    "the request is in force, but only one of its two copies could be saved: "
                        + failure.getMessage()));
  }

  private boolean addToList(KeepList list, String name) throws IOException {
    boolean isNew = list.find(id).isEmpty();
    Instant now = Instant.now();
    if (isNew) {
      failureOf(() -> journal(list, name, "keep", now))
          .ifPresent(
              failure ->
                  Output.warn(
                      "the request could not be written to the journal: " + failure.getMessage()));
    }
    list.add(new KeepMark(id, now));
    return isNew;
  }

  /** Returns whether it was kept. */
  private boolean undo(KeepList list, String name) throws IOException {
    Optional<KeepMark> mark = list.find(id);
    if (mark.isPresent()) {
      Instant now = Instant.now();
      journal(list, name, "unkeep", now);
      list.undo(mark.get(), now);
    }
    return mark.isPresent();
  }

  private JournalEntry journal(KeepList list, String name, String step, Instant now)
      throws IOException {
    var entry = new JournalEntry(now, id, name, step, "", StepText.askedFor(), Map.of());
    IOException failure = Journal.open(list.state()).append(List.of(entry)).failure();
    if (failure != null) {
      throw failure;
    }
    return entry;
  }

  /**
   * A later release owns its files and may mark sandboxes in another way, so that ends the command.
   */
  private static Optional<IOException> failureOf(IoTask<?> write) throws NewerFormatException {
    try {
      write.run();
      return Optional.empty();
    } catch (NewerFormatException newer) {
      throw newer;
    } catch (IOException failure) {
      return Optional.of(failure);
    }
  }

  private boolean staysBusy(ThisNode node) throws IOException, InterruptedException {
    for (int poll = 0; poll < POLLS; poll++) {
      if (!node.readState(state -> KeepList.isWorkedOn(state, id)).orElse(false)) {
        return false;
      }
      Thread.sleep(POLL.toMillis());
    }
    return true;
  }

  private static String sentence(KeepResult answer) {
    if (!answer.kept()) {
      return answer.name() + " is not kept.";
    }
    return "%s is kept: sandsweep starts no more steps for it.%s To end this, run `sandsweep keep --undo %s`."
        .formatted(
            answer.name(),
            answer.callInFlight()
                ? " A system call that it started earlier has not returned yet."
                : "",
            answer.id());
  }
}

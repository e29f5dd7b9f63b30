package io.sandsweep.cli.node;

import io.sandsweep.cli.config.NodeOptions;
import io.sandsweep.linux.proc.Capability;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.tree.TreeCopy;
import io.sandsweep.linux.tree.TreeRemover;
import io.sandsweep.model.JournalEntry;
import io.sandsweep.model.LeftPath;
import io.sandsweep.model.print.QuarantinePrinter;
import io.sandsweep.model.quarantine.PurgeOptions;
import io.sandsweep.model.quarantine.PurgeResult;
import io.sandsweep.model.quarantine.QuarantineEntry;
import io.sandsweep.model.quarantine.QuarantineListing;
import io.sandsweep.model.quarantine.RestoreResult;
import io.sandsweep.store.Journal;
import io.sandsweep.store.Quarantine;
import io.sandsweep.store.StateLock;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Sha256;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Progress;
import io.sandsweep.util.console.Table;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.security.DigestOutputStream;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description =
        "List, export, restore or purge the stranded files that were moved out of sandboxes.",
    subcommands = {
      QuarantineCommand.ListEntries.class,
      QuarantineCommand.Export.class,
      QuarantineCommand.Restore.class,
      QuarantineCommand.Purge.class
    },
    footer = {
      "",
      "Examples:",
      "  sandsweep quarantine list",
      "  sandsweep quarantine export 20260301-101500-6f1c2a9e > stranded.tar",
      "  sandsweep quarantine restore 20260301-101500-6f1c2a9e --to /mnt/data",
      "  sandsweep quarantine purge --older-than 30d"
    })
public final class QuarantineCommand {

  private interface Work<T> {
    T on(Quarantine quarantine) throws IOException;
  }

  private static <T> T with(NodeOptions options, Work<T> work) throws IOException {
    ThisNode node = ThisNode.open(options, Capability.DAC_OVERRIDE);
    var quarantine = new Quarantine(node.layout().home());
    return node.host().call(() -> work.on(quarantine));
  }

  private static LeftPath left(TreeRemover.Leftover leftover) {
    RmCommand.Left left = RmCommand.Left.of(leftover);
    return new LeftPath(left.path(), left.reason());
  }

  /** Only a name from the listing is ever used as a path. */
  private static List<QuarantineEntry> entries(Quarantine quarantine, List<String> names)
      throws IOException {
    Set<String> present = Set.copyOf(quarantine.names());
    var entries = new ArrayList<QuarantineEntry>();
    for (String name : new LinkedHashSet<>(names)) {
      if (!present.contains(name)) {
        throw new IOException(
            "the quarantine has no entry " + name + "; see sandsweep quarantine list");
      }
      entries.add(quarantine.read(name));
    }
    return entries;
  }

  @Command(
      name = "list",
      description = "List the entries, oldest first.",
      footer = {"", "Example:", "  sandsweep quarantine list -o json"})
  static final class ListEntries implements Callable<Integer> {

    @Mixin Output output;
    @Mixin NodeOptions options;

    @Override
    public Integer call() throws IOException {
      List<QuarantineEntry> all =
          with(options, quarantine -> entries(quarantine, quarantine.names()));
      output.print(new QuarantineListing(Output.VERSION, all), () -> forPeople(all));
      return Exit.DONE;
    }

    private static void forPeople(List<QuarantineEntry> all) {
      if (all.isEmpty()) {
        Output.line("The quarantine is empty.");
        return;
      }
      var table = new Table("ENTRY", "NAME", "VOLUME", "HANDLE", "SIZE", "FROM");
      all.forEach(
          each ->
              table.row(
                  each.entry(),
                  each.name(),
                  each.volume(),
                  each.handle(),
                  Output.bytes(each.bytes()),
                  each.origin()));
      table.print();
    }
  }

  @Command(
      name = "export",
      description = "Write an entry's files to standard output, as a tar.",
      footer = {"", "Example:", "  sandsweep quarantine export 20260301-101500-6f1c2a9e | tar -tv"})
  static final class Export implements Callable<Integer> {
    @Parameters(paramLabel = "ENTRY", description = "As quarantine list names it.")
    String name;

    @Option(
        names = "--checksum",
        description = "End by printing the tar's SHA-256 on standard error.")
    boolean checksum;

    @Mixin NodeOptions options;

    @Override
    public Integer call() throws IOException {
      if (Progress.isTerminal(1)) {
        throw new Exit.Failure(
            Exit.USAGE,
            "refusing to write a tar to a terminal; redirect it, and use kubectl exec without -t");
      }
      var tar =
          new DigestOutputStream(
              new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 1 << 16),
              Sha256.digest());
      tar.on(checksum);
      List<HostPath> skipped =
          with(
              options,
              quarantine -> quarantine.export(entries(quarantine, List.of(name)).get(0), tar));
      skipped.forEach(
          path -> Output.warn("not exported, being a mount or a special file: " + path));
      if (checksum) {
        Output.warn("sha256 " + Sha256.hex(tar.getMessageDigest()));
      }
      return skipped.isEmpty() ? Exit.DONE : Exit.SOMETHING_LEFT;
    }
  }

  @Command(
      name = "restore",
      description =
          "Copy an entry's files into a directory. Overwrites nothing, and keeps the entry.",
      footer = {
        "",
        "Example:",
        "  sandsweep quarantine restore 20260301-101500-6f1c2a9e --to /mnt/data"
      })
  static final class Restore implements Callable<Integer> {

    @Parameters(paramLabel = "ENTRY", description = "As quarantine list names it.")
    String name;

    @Option(
        names = "--to",
        paramLabel = "DIR",
        required = true,
        description = "Created if need be.")
    HostPath to;

    @Mixin Output output;
    @Mixin NodeOptions options;

    @Override
    public Integer call() throws IOException {
      TreeCopy.Result copy;
      try (var shown = new Progress(() -> "copying to " + to)) {
        copy =
            with(
                options,
                quarantine -> quarantine.restore(entries(quarantine, List.of(name)).get(0), to));
      }
      var result =
          new RestoreResult(
              Output.VERSION,
              copy.files(),
              copy.left().stream().map(QuarantineCommand::left).toList());
      output.print(result, () -> QuarantinePrinter.print(result, to.toString()));
      return QuarantinePrinter.exitCode(result.left());
    }
  }

  @Command(
      name = "purge",
      description = "Delete entries for good.",
      footer = {"", "Example:", "  sandsweep quarantine purge --older-than 30d"})
  static final class Purge implements Callable<Integer> {

    @Mixin PurgeOptions chosen;

    @Mixin Output output;
    @Mixin NodeOptions options;

    @Override
    public Integer call() throws IOException {
      chosen.check();
      var result = new PurgeResult(Output.VERSION, new ArrayList<>(), new ArrayList<>());
      try (var shown = new Progress(() -> "purging")) {
        with(options, quarantine -> purge(quarantine, result));
      }
      output.print(result, () -> QuarantinePrinter.print(result));
      return QuarantinePrinter.exitCode(result.left());
    }

    private PurgeResult purge(Quarantine quarantine, PurgeResult result) throws IOException {
      Instant now = Instant.now();
      List<QuarantineEntry> doomed =
          entries(quarantine, chosen.names().isEmpty() ? quarantine.names() : chosen.names())
              .stream()
              .filter(entry -> chosen.covers(entry, now))
              .toList();
      record(quarantine, doomed);
      for (QuarantineEntry entry : doomed) {
        List<TreeRemover.Leftover> left = quarantine.purge(entry).left();
        left.stream().map(QuarantineCommand::left).forEach(result.left()::add);
        if (left.isEmpty()) {
          result.purged().add(entry.entry());
        }
      }
      return result;
    }

    private void record(Quarantine quarantine, List<QuarantineEntry> doomed) throws IOException {
      if (doomed.isEmpty()) {
        return;
      }
      Instant now = Instant.now();
      try (Directory state = StateLock.directory(options.stateDir)) {
        Journal.Written written =
            Journal.open(state)
                .append(
                    doomed.stream()
                        .map(
                            entry ->
                                new JournalEntry(
                                    now,
                                    entry.id(),
                                    entry.name(),
                                    "purge",
                                    quarantine.pathOf(entry.entry()).toString(),
                                    "the operator purged the files that came from "
                                        + entry.origin(),
                                    Map.of()))
                        .toList());
        if (written.failure() != null) {
          throw written.failure();
        }
      }
    }
  }
}

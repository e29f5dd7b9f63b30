package io.sandsweep.plugin.quarantine;

import picocli.CommandLine.Command;

@Command(
    description =
        "List, fetch, restore or delete the files that sandsweep moved out of pods to keep them safe.",
    subcommands = {
      ListCommand.class,
      ExportCommand.class,
      RestoreCommand.class,
      PurgeCommand.class
    },
    footer = {
      "",
      "Examples:",
      "  kubectl sandsweep quarantine list",
      "  kubectl sandsweep quarantine export 20260301-101500-6f1c2a9e"
    })
public final class QuarantineCommand {}

package io.sandsweep.cli;

import picocli.CommandLine;

/** The model of the node's commands, for tests in other packages. */
public final class NodeCommands {
  private NodeCommands() {}

  public static CommandLine all() {
    return Main.commandLine("");
  }
}

package io.sandsweep.e2e.cluster;

import io.sandsweep.e2e.deploy.Checkout;
import io.sandsweep.e2e.node.Result;
import java.util.List;

/** The shell on the node that {@code make try} opens, with the files that the tutorial needs. */
final class TutorialShell {
  /** The chart's values. With the default timers, each report would take a minute or two. */
  static final String[] VALUES = {"mode=observe", "stuckAfter=8s", "resync=2s"};

  static final String ORDERS_DISK = Disk.DIRECTORY + "/orders-rmdir";
  static final String UPLOADS_DISK = Disk.DIRECTORY + "/uploads-rmdir";

  private static final String RC_FILE = "/opt/etc/tutorial.bashrc";

  private final LocalNode node;

  TutorialShell(LocalNode node) {
    this.node = node;
    node.namespaces().copy(Checkout.file("docs/tutorial"), "/opt/tutorial");
    node.exec("mkdir", "-p", ORDERS_DISK, UPLOADS_DISK);
  }

  /** Returns when the user leaves the shell. */
  void open() {
    node.namespaces().runOnTerminal(List.of("bash", "--rcfile", RC_FILE, "-i"));
  }

  /** Runs one command line, which reads {@code input} as if the user had typed it. */
  Result run(String commandLine, String input) {
    String script = ". " + RC_FILE + "; eval \"$1\" <<<\"$2\"";
    return node.run("bash", "-c", script, "bash", commandLine, input);
  }
}

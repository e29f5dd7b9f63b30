package io.sandsweep.e2e.cluster;

import io.sandsweep.e2e.node.Needs;
import org.opentest4j.TestAbortedException;

/** {@code make try}: a cluster that lasts as long as the user's shell on its node. */
public final class Try {
  private static volatile boolean stopping;

  private Try() {}

  public static void main(String[] args) {
    ProcessHandle.current().parent().ifPresent(Try::exitAfter);
    Runtime.getRuntime().addShutdownHook(new Thread(Try::stopCommands));
    try {
      runCluster();
    } catch (TestAbortedException e) {
      System.err.println("make try " + e.getMessage());
      System.exit(2);
    } catch (RuntimeException | AssertionError e) {
      if (!stopping) {
        e.printStackTrace();
      }
      System.exit(1);
    }
  }

  private static void runCluster() {
    Needs.program("bash");
    System.out.println("Starting the cluster, which takes about a minute.");
    var node = new LocalNode();
    try (var cluster = new Cluster(node)) {
      cluster.awaitReady();
      System.out.println("Installing sandsweep.");
      cluster.agent().install(TutorialShell.VALUES);
      var shell = new TutorialShell(node);
      System.out.printf(
          """

          You are root on node-1, the only node of a Kubernetes %s cluster. sandsweep runs in observe mode.
          Follow docs/tutorial.md, or begin with: kubectl get pods -A
          Type exit to remove the cluster and everything in it.

          """,
          cluster.version());
      shell.open();
    }
    System.out.println("The cluster has been removed.");
  }

  /** make passes SIGTERM on, but SIGKILL would leave this JVM running. */
  private static void exitAfter(ProcessHandle make) {
    var unused = make.onExit().thenRun(() -> System.exit(1));
  }

  /**
   * A command that still writes to the node's tree could bring a part of it back. The keeper of the
   * {@link Namespaces} ignores this signal, and removes everything once this JVM has ended.
   */
  private static void stopCommands() {
    stopping = true;
    ProcessHandle.current().descendants().forEach(ProcessHandle::destroy);
  }
}

package io.sandsweep.model.text;

import io.sandsweep.util.Durations;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Text;
import java.time.Duration;

/** Why sandsweep cannot tell what should run on a node. Each completes "because ...". */
public final class UnknownText {
  private UnknownText() {}

  public static String justStarted() {
    return "the agent has just started, and has not finished its first pass";
  }

  public static String apiUnreadable(String address, String error) {
    return "the API at " + address + " cannot be read: " + error;
  }

  public static String apiHangs(Duration since) {
    return "the API has not answered for " + Durations.format(since);
  }

  public static String changedWhileRead() {
    return "the API's answer changed while it was being read";
  }

  public static String nodeUnreadable(String error) {
    return "the node cannot be examined: " + error;
  }

  public static String diskHangs() {
    return "the node's own disk does not answer";
  }

  public static String nodeHangs(Duration since) {
    return "the node's own disk or procfs has not answered for " + Durations.format(since);
  }

  public static String stateDirectoryHangs(Duration since) {
    return "the disk of the state directory has not answered for " + Durations.format(since);
  }

  public static String noSuchNode(String node) {
    return "the API has no Node named \"%s\". Check --node-name".formatted(Text.inert(node));
  }

  public static String anotherBoot(String node, String itsBootId, String thisBootId) {
    return "the Node \"%s\" has the boot id \"%s\", but this machine has \"%s\". Either that Node is another machine, or its kubelet has not reported since the reboot"
        .formatted(Text.inert(node), Text.inert(itsBootId), thisBootId);
  }

  public static String noPodIsHere() {
    return "the API lists running pods, but none of them has a directory here. Check --kubelet-root";
  }

  public static String noAllocationIsHere() {
    return "Nomad lists running allocations, but none of them has a directory here. Check --nomad-alloc-dir";
  }

  /** {@code agent} is the orchestrator's own process on the node. */
  public static String hiddenMounts(String agent, int pid, HostPath example) {
    return "%s (%s) has mounts that sandsweep cannot see, such as %s. Set --host-namespace to /proc/%d/ns/mnt"
        .formatted(agent, HolderText.pid(pid), example, pid);
  }
}

package io.sandsweep.model.text;

import io.sandsweep.model.DataCause;
import io.sandsweep.model.FirstHolder;
import io.sandsweep.model.Place;
import io.sandsweep.model.Volume;
import io.sandsweep.util.Durations;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Text;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Why a step is taken, or is not, as phrases for the journal, the log and a plan. */
public final class StepText {
  private StepText() {}

  public static String protect(DataCause hazard, Place place) {
    return "the pod may be ending, and " + DataMessages.describe(hazard, place);
  }

  public static String unprotect(boolean goesOnRunning) {
    return goesOnRunning ? "the pod is still running" : "no files are at risk any more";
  }

  public static String isolate(HostPath spared) {
    return "otherwise an unmount below this mount would also unmount " + spared;
  }

  public static String unmount(String type, HostPath directory, String origin) {
    return "directory %s of the %s filesystem %s is still mounted"
        .formatted(directory, type, origin);
  }

  public static String detachLoop(HostPath device) {
    return "the loop device " + device + " keeps this mount busy";
  }

  public static String lazy(boolean isEndangered) {
    return isEndangered
        ? "the unmount fails, and the Mesos agent would delete the files on this mount"
        : "the unmount fails, and --allow includes lazy";
  }

  public static String cover() {
    return "it cannot be unmounted yet, and the Mesos agent would delete the files on this mount";
  }

  public static String detachTmpfs(@Nullable FirstHolder holder) {
    return "this tmpfs is the kubelet's own, and is held"
        + (holder == null ? "" : " by " + HolderText.describe(holder));
  }

  public static String force() {
    return "the unmount fails, nothing else uses this filesystem, and --allow includes force";
  }

  public static String kill(int processes) {
    return "its cgroups still have %s, and --allow includes kill"
        .formatted(Text.count(processes, "process"));
  }

  public static String unpublish(Volume volume) {
    return "the driver %s may still have volume %s published, and --allow includes unpublish"
        .formatted(volume.driver(), volume.handle());
  }

  public static String removeCgroup() {
    return "no process is left in this cgroup";
  }

  public static String restoreRecord(String source) {
    return "this file is missing or damaged, and is written back from " + source;
  }

  public static String recordSeenEarlier() {
    return "a copy that sandsweep read earlier";
  }

  public static String recordOfTheApi() {
    return "the PersistentVolume";
  }

  public static String askedFor() {
    return "an operator asked for it";
  }

  public static String askedForNow() {
    return "an operator ran clean with --now";
  }

  public static String diskPressure() {
    return "the disk is fuller than --disk-pressure allows";
  }

  public static String retentionIsOver(Duration period) {
    return "the directory's retention of " + Durations.format(period) + " is over";
  }

  public static String notJournaled(String error) {
    return "sandsweep changes nothing until it can write to its journal: " + error;
  }

  public static String mountPointsNotSaved(String error) {
    return "sandsweep unmounts nothing until it can save where the mounts were: " + error;
  }

  public static String inspectionExpired() {
    return "writing the journal took so long that the inspection expired before the step ran";
  }
}

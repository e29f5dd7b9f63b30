package io.sandsweep.orchestrator.mesos;

import static io.sandsweep.orchestrator.mesos.RunVerdictsTest.parse;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.orchestrator.mesos.PersistentVolume.State;
import io.sandsweep.orchestrator.mesos.PersistentVolume.Step;
import io.sandsweep.orchestrator.mesos.VolumeUsers.Use;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VolumeVerdictsTest {
  private final List<String> reserved = new ArrayList<>();
  private final List<String> tasks = new ArrayList<>();
  private final List<String> pods = new ArrayList<>();
  private final List<VolumeInventory.OnDisk> disk = new ArrayList<>();
  private String version = "1.7.236";
  private String agentVersion = "1.9.0";
  private String executors = "";
  private String shownRole = "r";

  private void onDisk(String id, boolean used) {
    onDisk(id, used ? Use.USED : Use.UNUSED);
  }

  private void onDisk(String id, Use use) {
    disk.add(new VolumeInventory.OnDisk(id, "r", HostPath.of("/v/" + id), 1L, use));
  }

  private void reservedOnDisk(String id) {
    onDisk(id, false);
    reserve(id, "ours", "instance-of-" + id);
  }

  /** One word for each of the first volume's steps. */
  private String steps() throws IOException {
    return volumes().get(0).steps().stream()
        .map(step -> step.erasesData() ? "erase" : step.title().split(" ", -1)[0])
        .collect(Collectors.joining(" "));
  }

  private void reserve(String id, String framework, String instance) {
    reserved.add(
        "{'name':'disk','disk':{'persistence':{'id':'%s'}},'reservations':[{'type':'DYNAMIC','labels':{'labels':[{'key':'marathon_framework_id','value':'%s'},{'key':'marathon_task_id','value':'%s'}]}}]}"
            .formatted(id, framework, instance));
  }

  private void task(String id, String agent, String state) {
    tasks.add(
        "{'id':'t%d','appId':'/db','slaveId':'%s','state':'%s','localVolumes':[{'persistenceId':'%s'}]}"
            .formatted(tasks.size(), agent, state, id));
  }

  private List<PersistentVolume> volumes() throws IOException {
    AgentState agent =
        RunVerdictsTest.state(
            "'version':'%s','frameworks':[{'executors':[%s]}],'reserved_resources_full':{'%s':%s}"
                .formatted(agentVersion, executors, shownRole, reserved));
    Marathon marathon =
        Marathon.of(
            "http://m",
            parse("{'frameworkId':'ours','version':'" + version + "'}"),
            parse("{'tasks':" + tasks + "}"),
            parse(pods.toString()));
    return new VolumeVerdicts(agent, marathon, disk).all();
  }

  @ParameterizedTest
  @CsvSource({
    // state,               stagedAt, on this id, on an earlier, may be erased
    "TASK_STAGING,          true,  IN_USE,  IN_USE,      false",
    "TASK_STAGING,          false, STOPPED, STOPPED,     true",
    "TASK_STARTING,         true,  IN_USE,  IN_USE,      false",
    "TASK_RUNNING,          true,  IN_USE,  IN_USE,      false",
    "TASK_KILLING,          true,  IN_USE,  IN_USE,      false",
    "TASK_UNREACHABLE,      true,  IN_USE,  UNREACHABLE, true",
    "TASK_UNREACHABLE,      false, IN_USE,  UNREACHABLE, true",
    "TASK_LOST,             true,  IN_USE,  UNREACHABLE, true",
    "TASK_FINISHED,         false, STOPPED, STOPPED,     true",
    "TASK_FAILED,           false, STOPPED, STOPPED,     true",
    "TASK_KILLED,           false, STOPPED, STOPPED,     true",
    "TASK_ERROR,            false, STOPPED, STOPPED,     true",
    "TASK_DROPPED,          false, STOPPED, STOPPED,     true",
    "TASK_GONE,             false, STOPPED, STOPPED,     true",
    "TASK_GONE_BY_OPERATOR, false, STOPPED, STOPPED,     false",
    "TASK_UNKNOWN,          false, STOPPED, STOPPED,     false",
    "TASK_NOVEL,            false, IN_USE,  IN_USE,      false",
    "'',                    false, IN_USE,  IN_USE,      false"
  })
  void everyTaskState(String state, boolean staged, State here, State earlier, boolean erasable)
      throws IOException {
    String fields = "'appId':'/db','state':'" + state + "'" + (staged ? ",'stagedAt':'then'" : "");

    onBothAgentIds(tasks, instance("slaveId", fields), here, earlier, erasable);
  }

  @ParameterizedTest
  @CsvSource({
    // status, its containers,               on this id, on an earlier, may be erased
    "PENDING,  '',                            IN_USE,  IN_USE,      false",
    "PENDING,  STAGING,                       IN_USE,  IN_USE,      false",
    "STAGING,  STARTING,                      IN_USE,  IN_USE,      false",
    "STABLE,   RUNNING,                       IN_USE,  IN_USE,      false",
    "DEGRADED, RUNNING,                       IN_USE,  IN_USE,      false",
    "DEGRADED, UNREACHABLE RUNNING,           IN_USE,  IN_USE,      false",
    "DEGRADED, UNREACHABLE FINISHED,          IN_USE,  UNREACHABLE, true",
    "DEGRADED, '',                            IN_USE,  IN_USE,      false",
    "TERMINAL, KILLED KILLING,                IN_USE,  IN_USE,      false",
    "TERMINAL, FINISHED FAILED KILLED,        STOPPED, STOPPED,     true",
    "TERMINAL, ERROR DROPPED GONE,            STOPPED, STOPPED,     true",
    "TERMINAL, KILLED UNKNOWN,                STOPPED, STOPPED,     false",
    "TERMINAL, '',                            STOPPED, STOPPED,     false",
    "NOVEL,    KILLED,                        IN_USE,  IN_USE,      false",
    "'',       KILLED,                        IN_USE,  IN_USE,      false"
  })
  void everyPodState(String status, String containers, State here, State earlier, boolean erasable)
      throws IOException {
    List<String> statuses =
        Stream.of(containers.split(" ", -1))
            .filter(state -> !state.isEmpty())
            .map(state -> "{'status':'TASK_" + state + "'}")
            .toList();
    String instance = instance("agentId", "'status':'" + status + "','containers':" + statuses);

    onBothAgentIds(pods, "{'id':'/db','instances':[" + instance + "]}", here, earlier, erasable);
  }

  private static String instance(String agentField, String fields) {
    return "{'id':'i','%s':'AGENT','localVolumes':[{'persistenceId':'db#d#1'}],%s}"
        .formatted(agentField, fields);
  }

  private void onBothAgentIds(
      List<String> listed, String json, State here, State earlier, boolean erasable)
      throws IOException {
    reservedOnDisk("db#d#1");
    for (var expected : Map.of("S2", here, "S1", earlier).entrySet()) {
      listed.clear();
      listed.add(json.replace("AGENT", expected.getKey()));
      String recovery =
          switch (expected.getValue()) {
            case STOPPED -> "Scale Save";
            case UNREACHABLE -> "Save Mark";
            default -> "";
          };
      assertThat(volumes().get(0).state()).as(expected.getKey()).isEqualTo(expected.getValue());
      assertThat(steps())
          .isEqualTo(recovery + (erasable && !recovery.isEmpty() ? " erase erase Release" : ""));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "true,  ours,   IN_USE,           ''",
    "false, ours,   UNCLAIMED,        Save erase Release",
    "false, theirs, RESERVED,         Save",
    "false,       , UNKNOWN_TO_AGENT, Save erase"
  })
  void aVolumeWithNoInstance(boolean used, @Nullable String framework, State state, String steps)
      throws IOException {
    onDisk("db#d#1", used);
    if (framework != null) {
      reserve("db#d#1", framework, "i");
    }
    assertThat(volumes().get(0).state()).isEqualTo(state);
    assertThat(steps()).isEqualTo(steps);
  }

  @ParameterizedTest
  @CsvSource({
    "1.4.1,   Save,            upgrade",
    "1.4.2,   Save,            by itself",
    "1.5.1.2, Save,            by itself",
    "1.6.549, Save,            by itself",
    "1.7.50,  Save Mark,       on this volume",
    "1.8.222, Save Mark Scale, empty volume",
    "1.11.30, Save Mark Scale, empty volume",
    "'',      Save Mark Scale, empty volume"
  })
  void eachReleaseHasItsRecovery(String release, String recovery, String advice)
      throws IOException {
    version = release;
    reservedOnDisk("db#d#1");
    task("db#d#1", "S1", "TASK_UNREACHABLE");

    assertThat(steps()).isEqualTo(recovery + " erase erase Release");
    assertThat(volumes().get(0).advice()).contains(advice);
  }

  @ParameterizedTest
  @CsvSource({
    "1.7.1, Save Check Mark",
    "1.8.1, Save Check Mark",
    "'', Save Check Mark",
    "1.9.0, Save Mark"
  })
  void waitingComesFirstAndAnOldMasterIsChecked(String mesos, String recovery) throws IOException {
    agentVersion = mesos;
    reservedOnDisk("db#d#1");
    task("db#d#1", "S1", "TASK_UNREACHABLE");

    assertThat(steps()).startsWith(recovery);
    assertThat(volumes().get(0).advice()).containsSubsequence("wait", "mark");
  }

  @Test
  void anAbandonedVolumeIsNotInUseAndItsReleaseSparesItsReplacement() throws IOException {
    for (String id : List.of("db#d#1", "db#d#2")) {
      onDisk(id, false);
      reserve(id, "ours", "t0");
    }
    reserved.add(
        reserved.get(0).replace("'disk','disk':{'persistence':{'id':'db#d#1'}}", "'cpus'"));
    executors = "{'tasks':[{'id':'t0._app.2'}]}";
    assertThat(volumes())
        .as("while Marathon names neither")
        .allMatch(it -> it.state() == State.IN_USE);

    task("db#d#2", "S2", "TASK_RUNNING");

    assertThat(volumes())
        .map(PersistentVolume::state)
        .containsExactly(State.UNCLAIMED, State.IN_USE);
    assertThat(volumes().get(0).duplicates()).containsExactly("db#d#2");
    assertThat(steps()).isEqualTo("Save Scale erase Release");
    assertThat(volumes().get(0).steps())
        .map(Step::command)
        .noneMatch(it -> it.contains("cpus") || it.contains("db#d#2") || it.contains("wipe"));
  }

  @Test
  void anIdIsMarkedAsGoneOnlyOnceAllItsVolumesAreSaved() throws IOException {
    reservedOnDisk("db#d#1");
    task("db#d#1", "S1", "TASK_UNREACHABLE");
    reserve("db#d#2", "ours", "other");
    task("db#d#2", "S1", "TASK_UNREACHABLE");
    assertThat(steps()).as("with one not found").isEqualTo("Save");

    onDisk("db#d#2", false);
    assertThat(steps()).startsWith("Save Save Mark");

    task("web#d#3", "S1", "TASK_RUNNING");
    assertThat(steps()).as("with the id alive elsewhere").isEqualTo("Save");
  }

  @ParameterizedTest
  @CsvSource(
      quoteCharacter = '"',
      value = {"{'id':'t0'}", "{'tasks':[{'id':'t0.web'}]}", "{'queued_tasks':[{'id':'db.1.2'}]}"})
  void aTaskThatTheAgentRunsUsesItsVolumeWhateverMarathonSays(String executor) throws IOException {
    onDisk("db#d#1", false);
    reserve("db#d#1", "ours", "db.1");
    task("db#d#1", "S2", "TASK_KILLED");
    executors = executor;

    assertThat(volumes().get(0).state()).isEqualTo(State.IN_USE);
  }

  @Test
  void nothingIsErasedWhileTheAgentMayHideTheRole() throws IOException {
    onDisk("db#d#1", false);
    shownRole = "other";

    assertThat(steps()).isEqualTo("Save");
  }

  @Test
  void nothingIsErasedWhileARunsLinksAreUnread() throws IOException {
    onDisk("db#d#1", Use.UNSURE);

    assertThat(steps()).isEqualTo("Save");
  }

  @Test
  void nothingIsErasedWhileMarathonOmitsAnAppsVolumes() throws IOException {
    reservedOnDisk("db#d#1");
    tasks.add("{'id':'t','appId':'/db','slaveId':'S2','state':'TASK_KILLED'}");
    assertThat(steps()).isEqualTo("Save");

    tasks.clear();
    pods.add("{'id':'/db'}");
    assertThat(steps()).isEqualTo("Save");
  }

  @Test
  void aPodIsScaledAndWipedThroughItsOwnPaths() throws IOException {
    reservedOnDisk("p#d#1");
    pods.add(
        "{'id':'/p','instances':[{'id':'p.i-1','agentId':'S2','status':'TERMINAL','containers':[{'status':'TASK_KILLED'}],'localVolumes':[{'persistenceId':'p#d#1'}]}]}");
    List<Step> steps = volumes().get(0).steps();

    assertThat(steps.get(0).command())
        .contains(".scaling.instances")
        .endsWith("'http://m/v2/pods/p'");
    assertThat(steps.get(2).command()).endsWith("'http://m/v2/pods/p::instances/p.i-1?wipe=true'");
  }

  @Test
  void everyVolumeOfAnInstanceIsSavedBeforeAnyIsErased() throws IOException {
    onDisk("db#data#1", false);
    reserve("db#data#1", "ours", "i");
    reserve("db#wal#2", "ours", "i");
    assertThat(volumes().get(0).steps()).as("with one not found").noneMatch(Step::erasesData);

    onDisk("db#wal#2", false);
    assertThat(volumes().get(0).steps())
        .extracting(Step::erasesData)
        .containsExactly(false, false, true, false);

    task("db#wal#2", "S2", "TASK_RUNNING");
    assertThat(volumes().get(0).steps()).as("with one in use").isEmpty();
  }

  @Test
  void volumesAreDuplicatesOnlyOnceOneIsLeftOver() throws IOException {
    onDisk("db#d#1", true);
    onDisk("db#d#2", true);
    task("db#d#elsewhere", "S9", "TASK_RUNNING");
    assertThat(volumes()).allMatch(volume -> volume.duplicates().isEmpty());

    onDisk("db#d#3", false);
    assertThat(volumes().get(0).duplicates()).containsExactly("db#d#3");
    assertThat(volumes().get(2).duplicates()).containsExactly("db#d#1", "db#d#2", "db#d#elsewhere");
  }

  @ParameterizedTest
  @CsvSource(
      quoteCharacter = '"',
      value = {
        "{}, /mesos/volumes/roles/a b/id",
        "\"{'type':'PATH','path':{'root':'/mnt/p'}}\", /mnt/p/volumes/roles/a b/id",
        "\"{'type':'MOUNT','mount':{'root':'/mnt/m'}}\", /mnt/m"
      })
  void eachKindOfDiskHasItsPlace(String source, String path) {
    var resource =
        new Resource("a/b", parse("{'disk':{'persistence':{'id':'id'},'source':" + source + "}}"));
    assertThat(resource.directory(HostPath.of("/mesos"))).contains(HostPath.of(path));
  }

  @Test
  void aNameStaysOneWordInTheShell() throws Exception {
    for (String word : List.of("it's $(true) \\", "a\n'b\\\033")) {
      Process bash =
          new ProcessBuilder("bash", "-c", "printf %s " + RecoverySteps.quote(word)).start();
      assertThat(new String(bash.getInputStream().readAllBytes(), UTF_8)).isEqualTo(word);
    }
  }
}

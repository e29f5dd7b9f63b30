package io.sandsweep.orchestrator.mesos;

import io.sandsweep.model.text.MarathonText;
import io.sandsweep.model.text.PersistentVolumeText;
import io.sandsweep.orchestrator.mesos.PersistentVolume.Step;
import io.sandsweep.orchestrator.mesos.VolumeVerdicts.Sighting;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Json;
import io.sandsweep.util.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The commands that recover or release some volumes, for an operator to run. Pure.
 *
 * @param marathon its address
 */
record RecoverySteps(AgentState agent, String marathon, List<Sighting> volumes) {
  private static final String CURL = "curl --fail --netrc-optional --location ";
  private static final String JSON = "--header 'Content-Type: application/json' ";

  private static final String EXTRACT =
      "tar --extract --same-owner --same-permissions --numeric-owner --xattrs --xattrs-include='*' --file ";

  /** The count is read when the step runs, so that a stale one cannot scale the app down. */
  Step scaleUp(Marathon.Instance holder) {
    String url = quote(marathon + holder.definition());
    String oneMore =
        switch (holder.kind()) {
          case APP -> "{instances: (.app.instances + 1)}";
          case POD -> "del(.version) | .scaling.instances += 1";
        };
    return new Step(
        PersistentVolumeText.SCALE_UP,
        "%s%s | jq %s | %s--request PUT %s--data @- %s"
            .formatted(CURL, url, quote(oneMore), CURL, JSON, url),
        false);
  }

  List<Step> save() {
    return onDisk()
        .map(
            volume ->
                new Step(
                    PersistentVolumeText.SAVE,
                    "tar --create --sparse --xattrs --numeric-owner --file %s --directory %s ."
                        .formatted(archive(volume), quote(volume.path())),
                    false))
        .toList();
  }

  /** For all the volumes whose tasks wait for that id. */
  List<Step> recover(String oldAgentId, Recovery recovery) {
    var steps = new ArrayList<Step>();
    if (recovery.marksGone()) {
      steps.addAll(save());
      // MESOS-9545. A master is upgraded before its agents, so a later agent has a fixed one.
      if (agent.version().filter(version -> !version.isBefore(1, 9, 0)).isEmpty()) {
        steps.add(new Step(MarathonText.checkTheMaster(), CURL + master("version"), false));
      }
      steps.add(markGone(oldAgentId, recovery));
    }
    if (recovery == Recovery.MARK_GONE_AND_RESTORE) {
      steps.addAll(restore());
    }
    return steps;
  }

  private Step markGone(String oldAgentId, Recovery recovery) {
    ObjectNode call = Json.MAPPER.createObjectNode().put("type", "MARK_AGENT_GONE");
    call.putObject("mark_agent_gone").putObject("agent_id").put("value", oldAgentId);
    return new Step(
        MarathonText.markGone(oldAgentId, recovery == Recovery.MARK_GONE),
        "%s%s--data %s %s"
            .formatted(CURL, JSON, quote(Json.MAPPER.writeValueAsString(call)), master("api/v1")),
        false);
  }

  /** The second tar gives the directory itself its owner and mode, which the first leaves alone. */
  List<Step> restore() {
    return onDisk()
        .map(
            volume ->
                new Step(
                    PersistentVolumeText.restore(Text.inert(volume.id())),
                    "%1$s --keep-old-files && %1$s --no-recursion ."
                        .formatted(EXTRACT + archive(volume) + " --directory \"${NEW_VOLUME:?}\""),
                    false))
        .toList();
  }

  private static String archive(VolumeInventory.OnDisk volume) {
    return "./" + volume.id().replaceAll("[^A-Za-z0-9_.-]", "_") + ".tar";
  }

  List<Step> erase() {
    var steps = new ArrayList<Step>();
    volumes.stream()
        .flatMap(volume -> Stream.ofNullable(volume.holder()))
        .distinct()
        .forEach(
            holder ->
                steps.add(
                    new Step(
                        PersistentVolumeText.WIPE,
                        CURL
                            + "--request DELETE "
                            + quote(marathon + holder.resource() + "?wipe=true"),
                        true)));
    List<Resource> reserved =
        volumes.stream().flatMap(volume -> Stream.ofNullable(volume.reservation())).toList();
    if (!reserved.isEmpty()) {
      steps.add(
          new Step(
              PersistentVolumeText.DESTROY,
              post("destroy-volumes", "volumes", reserved.stream().map(Resource::json).toList()),
              true));
    }
    // A replacement's reservation has the same labels, and its CPU and memory must stay.
    boolean isReplaced =
        agent.reserved().stream()
            .filter(each -> !each.persistenceId().isEmpty() && !reserved.contains(each))
            .anyMatch(each -> reserved.stream().anyMatch(each::sharesReservationWith));
    List<JsonNode> released =
        (isReplaced ? reserved : agent.reserved())
            .stream()
                .filter(
                    each ->
                        each.isDynamic() && reserved.stream().anyMatch(each::sharesReservationWith))
                .map(Resource::withoutVolume)
                .toList();
    if (!released.isEmpty()) {
      steps.add(
          new Step(PersistentVolumeText.RELEASE, post("unreserve", "resources", released), false));
    }
    volumes.stream()
        .filter(volume -> volume.reservation() == null)
        .flatMap(volume -> Stream.ofNullable(volume.disk()))
        .forEach(
            volume ->
                steps.add(
                    new Step(
                        PersistentVolumeText.REMOVE,
                        "sandsweep rm " + quote(volume.path()),
                        true)));
    return steps;
  }

  private Stream<VolumeInventory.OnDisk> onDisk() {
    return volumes.stream().flatMap(volume -> Stream.ofNullable(volume.disk()));
  }

  private String post(String endpoint, String field, List<JsonNode> resources) {
    return CURL
        + "--data-urlencode "
        + quote("slaveId=" + agent.id())
        + " --data-urlencode "
        + quote(field + "=" + Json.MAPPER.writeValueAsString(resources))
        + " "
        + master("master/" + endpoint);
  }

  private String master(String path) {
    String host = agent.master().isEmpty() ? "leader.mesos" : agent.master();
    return "\"${MESOS_MASTER:-http://%s:5050}/%s\""
        .formatted(host.replaceAll("[^A-Za-z0-9.-]", "_"), path);
  }

  private static String quote(HostPath path) {
    return quote(Text.decode(path.bytes()));
  }

  /** One word for bash, which is also safe to print. */
  static String quote(String word) {
    return Text.inert(word).equals(word)
        ? "'" + word.replace("'", "'\\''") + "'"
        : "$'" + Text.inert(word.replace("\\", "\\\\").replace("'", "\\'")) + "'";
  }
}

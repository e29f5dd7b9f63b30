package io.sandsweep.orchestrator.nomad;

import io.sandsweep.linux.proc.Supervisor;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.model.NodeCause;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Uuids;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Finds the executors that have outlived their allocations. An executor is outside its task's
 * cgroup, and only its log file says whose it is.
 *
 * @param allocations the client's directory of allocations, as the options spell it
 */
record LeftExecutors(Survey survey, HostPath allocations) {
  private static final Pattern NAME = Pattern.compile("nomad");
  private static final Pattern LOG_FILE =
      Pattern.compile("\"LogFile\":\"([^\"]+)/(" + Uuids.REGEX + ")/[^/\"]+/executor\\.out\"");

  List<Symptom> symptoms() throws IOException {
    List<HostPath> spellings = List.of(allocations, Fd.realPath(allocations));
    Set<String> onTheNode =
        survey.sandboxes().stream().map(Sandbox::id).collect(Collectors.toSet());
    var symptoms = new ArrayList<Symptom>();
    for (var entry : Supervisor.launchesOf(Supervisor.named(NAME)).entrySet()) {
      Supervisor executor = entry.getKey();
      Matcher log = LOG_FILE.matcher(entry.getValue().valueOf("executor").orElse(""));
      if (log.find() && spellings.contains(HostPath.ofOctets(log.group(1)))) {
        String id = log.group(2);
        HostPath directory = allocations.resolve(id);
        // A task that still runs in what is left of its allocation is that teardown's to report.
        boolean isLeft =
            onTheNode.contains(id) ? executor.children().isEmpty() : !Fd.exists(directory);
        if (isLeft) {
          symptoms.add(
              Symptom.of(new NodeCause.ExecutorLeft(), directory)
                  .unlessWanted(Set.of(id))
                  .heldBy(executor.tasks()));
        }
      }
    }
    return symptoms;
  }
}

package io.sandsweep.orchestrator.mesos;

import static io.sandsweep.Fuzzing.check;
import static io.sandsweep.Fuzzing.checkInert;

import io.sandsweep.util.Fields;
import io.sandsweep.util.HostPath;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.List;
import tools.jackson.databind.JsonNode;

public final class MesosFuzz {
  private static final HostPath WORK = HostPath.of("/w");

  private MesosFuzz() {}

  public static void mesosAgent(byte[] input) {
    AgentState state;
    try {
      state = AgentState.of(read(input), new RunLayout.Identity("a", List.of(WORK)));
    } catch (IOException refused) {
      return;
    }
    check(!state.gcDelay().isNegative(), "the delay is no less than zero");
    state.running().values().forEach(name -> checkInert(name));
    for (Resource each : state.reserved()) {
      checkInert(each.persistenceId(), each.label("k"));
      each.directory(WORK).ifPresent(path -> checkInert(path.toString()));
    }
  }

  /** One document with Marathon's three answers in it. */
  public static void marathon(byte[] input) {
    Marathon marathon;
    try {
      JsonNode all = read(input);
      marathon = Marathon.of("marathon", all, all, all.path("pods"));
    } catch (IOException refused) {
      return;
    }
    marathon.instances().forEach(each -> checkInert(each.id(), each.app(), each.resource()));
  }

  private static JsonNode read(byte[] input) throws IOException {
    return Fields.of("*").read(new ByteArrayInputStream(input));
  }
}

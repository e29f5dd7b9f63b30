package io.sandsweep.e2e.node;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.api.Json;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** The findings of one {@code scan}. */
public record Findings(TestNode node, List<JsonNode> all) {
  public static Findings of(TestNode node) {
    Result scan = node.scan();
    assertThat(scan.json().path("known").asBoolean()).as("%s", scan).isTrue();
    return new Findings(node, scan.items("findings"));
  }

  /** Each one's cause and path, with a space between them. */
  public List<String> places() {
    return all.stream().map(it -> Json.text(it, "/cause") + " " + Json.text(it, "/path")).toList();
  }

  /** Fails unless there is exactly one, and it has this cause. */
  public One only(String cause) {
    assertThat(all).extracting(it -> Json.text(it, "/cause")).as("%s", all).containsExactly(cause);
    return new One(node, all.get(0));
  }

  /** Fails unless exactly one has this path. */
  public One at(NodePath path) {
    List<JsonNode> there =
        all.stream().filter(it -> Json.text(it, "/path").equals(path.toString())).toList();
    assertThat(there).as("%s in %s", path, all).hasSize(1);
    return new One(node, there.get(0));
  }

  public record One(TestNode node, JsonNode json) {
    public String field(String name) {
      return Json.text(json, "/" + name);
    }

    public List<Integer> pids() {
      return json.path("holders").valueStream().map(it -> it.path("pid").asInt()).toList();
    }

    /** Each one's kind and path, with a space between them. */
    public List<String> holders() {
      return json.path("holders")
          .valueStream()
          .map(it -> Json.text(it, "/how") + " " + Json.text(it, "/path"))
          .toList();
    }

    /** Their types. */
    public List<String> remedies() {
      return json.path("remedies").valueStream().map(it -> Json.text(it, "/type")).toList();
    }

    /** Runs its first remedy's command on the node. */
    public void followRemedy() {
      node.host().sh(Json.text(json, "/remedies/0/command"));
    }
  }
}

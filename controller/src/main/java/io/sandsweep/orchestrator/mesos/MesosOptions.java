package io.sandsweep.orchestrator.mesos;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.orchestrator.JsonApi;
import io.sandsweep.orchestrator.OrchestratorOptions;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.desired.Orchestrator;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Json;
import java.io.IOException;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** The options of {@code --orchestrator mesos}. */
public final class MesosOptions implements OrchestratorOptions {
  private static final HostPath USUAL_WORK_DIR = HostPath.of("/var/lib/mesos");
  private static final Pattern PRINCIPAL_AND_SECRET = Pattern.compile("([^\\s:]+)\\s+(\\S+)");

  @Option(
      names = "--mesos-agent",
      paramLabel = "URL",
      description = "The URL of the Mesos agent on this node. Default: http://127.0.0.1:5051.")
  private String agent = "http://127.0.0.1:5051";

  @Option(
      names = "--mesos-work-dir",
      paramLabel = "DIR",
      description =
          "The agent's work_dir, spelled exactly as in the agent's own flags. Required for Mesos.")
  private @Nullable HostPath workDir;

  @Option(
      names = "--mesos-credentials",
      paramLabel = "FILE",
      description = "A file with a principal and a secret, for the agent's basic authentication.")
  private @Nullable HostPath agentCredentials;

  @Option(
      names = "--marathon",
      paramLabel = "URL",
      description =
          "The URL of Marathon, which tells sandsweep the app that each persistent volume belongs to. Default: none.")
  private @Nullable String marathon;

  @Option(
      names = "--marathon-credentials",
      paramLabel = "FILE",
      description = "A file with a user name and a password, for Marathon's basic authentication.")
  private @Nullable HostPath marathonCredentials;

  @Override
  public String name() {
    return Mesos.NAME;
  }

  @Override
  public Layout layout(HostPath cgroupRoot) {
    return new RunLayout(requireNonNullElse(workDir, USUAL_WORK_DIR), cgroupRoot);
  }

  @Override
  public void check(Layout layout) throws IOException {
    if (workDir == null) {
      throw new IOException("--orchestrator mesos needs --mesos-work-dir, the agent's work_dir");
    }
    OrchestratorOptions.requireDirectory("--mesos-work-dir", workDir);
    OrchestratorOptions.requireDirectory("--mesos-work-dir", workDir.resolve("slaves"));
  }

  @Override
  public Orchestrator connect(String nodeName, Layout layout) throws IOException {
    JsonApi api = agentApi();
    var runs = (RunLayout) layout;
    return new Mesos(nodeName, runs, api, new VolumeInventory(runs, api, marathonApi()));
  }

  /** Makes no request yet. */
  public VolumeInventory volumes(Layout layout) throws IOException {
    return new VolumeInventory((RunLayout) layout, agentApi(), marathonApi());
  }

  private JsonApi agentApi() throws IOException {
    return new JsonApi(
        "--mesos-agent", agent, credentials("--mesos-credentials", agentCredentials), null);
  }

  private @Nullable JsonApi marathonApi() throws IOException {
    return marathon == null
        ? null
        : new JsonApi(
            "--marathon",
            marathon,
            credentials("--marathon-credentials", marathonCredentials),
            null);
  }

  /** Either form of Mesos's own credential file. */
  private static Map<String, String> credentials(String option, @Nullable HostPath file)
      throws IOException {
    if (file == null) {
      return Map.of();
    }
    try {
      String text = new String(Fd.readFile(file, 1 << 16), UTF_8).strip();
      if (text.startsWith("{")) {
        JsonNode json = Json.MAPPER.readTree(text);
        if (json.path("principal").isString() && json.path("secret").isString()) {
          return JsonApi.basic(
              json.path("principal").stringValue() + ":" + json.path("secret").stringValue());
        }
      } else {
        Matcher pair = PRINCIPAL_AND_SECRET.matcher(text);
        if (pair.matches()) {
          return JsonApi.basic(pair.group(1) + ":" + pair.group(2));
        }
      }
    } catch (SystemCallException failure) {
      throw new IOException(option + ": " + failure.getMessage(), failure);
    } catch (JacksonException malformed) {
      // Its message would quote the secret.
    }
    throw new IOException(
        option + ": " + file + " holds neither 'PRINCIPAL SECRET' nor JSON with those two keys");
  }
}

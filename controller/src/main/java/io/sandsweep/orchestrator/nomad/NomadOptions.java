package io.sandsweep.orchestrator.nomad;

import static java.util.Objects.requireNonNullElse;

import io.sandsweep.orchestrator.JsonApi;
import io.sandsweep.orchestrator.OrchestratorOptions;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.desired.Orchestrator;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code --orchestrator nomad}. */
public final class NomadOptions implements OrchestratorOptions {
  private static final String USUAL_ADDRESS = "http://127.0.0.1:4646";

  /** Only for {@code why}, which needs no orchestrator and so no data directory. */
  private static final HostPath PACKAGED_DATA_DIR = HostPath.of("/opt/nomad/data");

  @Option(
      names = "--nomad-addr",
      paramLabel = "URL",
      description =
          "The URL of the Nomad agent on this node. The token and the TLS settings come from Nomad's own variables, such as NOMAD_TOKEN. Default: $NOMAD_ADDR, or else "
              + USUAL_ADDRESS
              + ".")
  private @Nullable String address;

  @Option(
      names = "--nomad-data-dir",
      paramLabel = "DIR",
      description = "The Nomad agent's data_dir. Required for Nomad.")
  private @Nullable HostPath dataDir;

  @Option(
      names = "--nomad-state-dir",
      paramLabel = "DIR",
      description = "The Nomad agent's client.state_dir. Default: DATA_DIR/client.")
  private @Nullable HostPath stateDir;

  @Option(
      names = "--nomad-alloc-dir",
      paramLabel = "DIR",
      description =
          "The Nomad agent's client.alloc_dir. Also give it if that directory is a mount point. Default: DATA_DIR/alloc.")
  private @Nullable HostPath allocDir;

  @Option(
      names = "--nomad-mounts-dir",
      paramLabel = "DIR",
      description = "The Nomad agent's client.alloc_mounts_dir. Default: DATA_DIR/../alloc_mounts.")
  private @Nullable HostPath mountsDir;

  @Option(
      names = "--nomad-netns-dir",
      paramLabel = "DIR",
      description =
          "The directory in which Nomad mounts its network namespaces. Default: /var/run/netns.")
  private HostPath netnsDir = HostPath.of("/var/run/netns");

  @Override
  public String name() {
    return Nomad.NAME;
  }

  @Override
  public Layout layout(HostPath cgroupRoot) {
    HostPath data = requireNonNullElse(dataDir, PACKAGED_DATA_DIR);
    return new AllocLayout(
        new AllocLayout.Places(
            requireNonNullElse(allocDir, data),
            requireNonNullElse(stateDir, data.resolve("client")),
            requireNonNullElse(allocDir, data.resolve("alloc")),
            requireNonNullElse(mountsDir, data.parent().resolve("alloc_mounts")),
            netnsDir,
            cgroupRoot));
  }

  @Override
  public void check(Layout layout) throws IOException {
    if (dataDir == null) {
      throw new IOException("--orchestrator nomad needs --nomad-data-dir, the agent's data_dir");
    }
    OrchestratorOptions.requireDirectory("--nomad-data-dir", dataDir);
    OrchestratorOptions.requireDirectory(
        allocDir == null ? "--nomad-data-dir" : "--nomad-alloc-dir",
        requireNonNullElse(allocDir, dataDir.resolve("alloc")));
    if (stateDir != null) {
      OrchestratorOptions.requireDirectory("--nomad-state-dir", stateDir);
    }
    ((AllocLayout) layout).readNodeId();
  }

  @Override
  public Orchestrator connect(String nodeName, Layout layout) throws IOException {
    var variables = new NomadVariables(System.getenv());
    String url = address != null ? address : variables.get("NOMAD_ADDR").orElse(USUAL_ADDRESS);
    var api =
        new JsonApi(
            address == null ? "NOMAD_ADDR" : "--nomad-addr",
            url,
            variables.headers(),
            url.startsWith("https:") ? NomadTls.context(variables) : null);
    return new Nomad(nodeName, (AllocLayout) layout, api);
  }
}

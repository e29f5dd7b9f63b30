package io.sandsweep.e2e.cluster;

import static io.sandsweep.e2e.cluster.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.sandsweep.e2e.deploy.Exec;
import io.sandsweep.e2e.deploy.Tool;
import io.sandsweep.e2e.node.CsiDriver;
import io.sandsweep.e2e.node.Io;
import io.sandsweep.e2e.node.Result;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.k3s.K3sContainer;
import org.testcontainers.utility.DockerImageName;
import org.testcontainers.utility.MountableFile;

/** k3s in a container, with the image that the Dockerfile builds. It needs a Docker engine. */
final class K3sNode implements ClusterNode {
  private static final String K3S = "rancher/k3s:v1.33.4-k3s1";
  private static final String DRIVER_IMAGE = "registry.invalid/csi-driver:test";

  private final Path directory;
  private final K3sContainer k3s;
  private Process proxy;

  K3sNode() {
    if (!"true".equals(System.getenv("REQUIRE_K3S"))) {
      assumeTrue(hasDocker(), "needs a Docker engine, for the image and k3s");
    }
    Tool.anyHelm().path();
    Path kubectl = Tool.KUBERNETES.sibling("kubectl");
    directory = Io.get(() -> Files.createTempDirectory("sandsweep-k3s-"));
    k3s = new K3sContainer(DockerImageName.parse(K3S));
    // By default it would share the machine's cgroup tree, which may hold another cluster's pods.
    k3s.setBinds(new ArrayList<>());
    k3s.withCreateContainerCmdModifier(it -> it.getHostConfig().withCgroupnsMode("private"));
    try {
      k3s.start();
      exec("mount", "--make-rshared", "/");
      Io.run(() -> Files.writeString(directory.resolve("kubeconfig"), k3s.getKubeConfigYaml()));
      var command = List.of("" + kubectl, "proxy", kubeconfig(), "--unix-socket=" + apiSocket());
      proxy = Io.get(new ProcessBuilder(command)::start);
      importArchive(Images.ofBusybox(directory.resolve("busybox")));
      buildAndImport(Release.CURRENT.image(), Release.CURRENT.sources().resolve("Dockerfile"));
      buildAndImport(DRIVER_IMAGE, Namespaces.RESOURCES.resolve("driver.Dockerfile"));
      await(() -> assertThat(apiSocket()).exists());
      startDriver();
    } catch (RuntimeException | AssertionError e) {
      close();
      throw e;
    }
  }

  @Override
  public Result run(List<String> command) {
    var result = Io.get(() -> k3s.execInContainer(command.toArray(String[]::new)));
    return new Result(command, result.getExitCode(), result.getStdout(), result.getStderr());
  }

  @Override
  public Result installChart(Path chart, List<String> options) {
    var arguments = Stream.of("upgrade", "--install", "sandsweep", chart, kubeconfig());
    Exec helm = Tool.anyHelm().run(Stream.concat(arguments, options.stream()).toArray());
    return new Result(helm.command(), helm.exitCode(), helm.out(), helm.err());
  }

  @Override
  public Path apiSocket() {
    return directory.resolve("api.sock");
  }

  @Override
  public String staticPodDirectory() {
    return "/var/lib/rancher/k3s/agent/pod-manifests";
  }

  @Override
  public void close() {
    if (proxy != null) {
      proxy.destroy();
    }
    k3s.stop();
    Exec.run("rm", "-r", directory).succeeds();
  }

  /** As a static pod, since the k3s image has no Python. */
  private void startDriver() {
    var pod = Api.yaml(Io.get(() -> Files.readString(Namespaces.RESOURCES.resolve("driver.yaml"))));
    Disk.driverCommand(CsiDriver.script(), exec("hostname"))
        .forEach(pod.withArray("/spec/containers/0/command")::add);
    file(staticPodDirectory()).resolve("csi-driver.json").write(pod.toString());
  }

  private void buildAndImport(String image, Path dockerfile) {
    Path archive = directory.resolve("image.tar");
    Path context = dockerfile.getParent();
    Exec.run("docker", "buildx", "build", "--load", "--tag", image, "--file", dockerfile, context)
        .succeeds();
    Exec.run("docker", "save", "--output", archive, image).succeeds();
    importArchive(archive);
  }

  private void importArchive(Path archive) {
    k3s.copyFileToContainer(MountableFile.forHostPath(archive), "/image.tar");
    await(() -> exec("ctr", "--namespace", "k8s.io", "images", "import", "/image.tar"));
  }

  private String kubeconfig() {
    return "--kubeconfig=" + directory.resolve("kubeconfig");
  }

  /** Looks for a socket first, since Testcontainers logs an error where there is none. */
  private static boolean hasDocker() {
    boolean configured =
        System.getenv("DOCKER_HOST") != null
            || Stream.of(
                    "/var/run/docker.sock",
                    System.getenv("XDG_RUNTIME_DIR") + "/docker.sock",
                    System.getProperty("user.home") + "/.docker/run/docker.sock",
                    System.getProperty("user.home") + "/.docker/desktop/docker.sock")
                .anyMatch(socket -> Files.exists(Path.of(socket)));
    return configured && DockerClientFactory.instance().isDockerAvailable();
  }
}

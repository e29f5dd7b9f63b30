package io.sandsweep.e2e.deploy;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.node.Needs;
import io.sandsweep.e2e.node.TestNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/**
 * What a new user gets. Both come from a clone, so they show the last commit, not the work tree.
 */
class DistributionTest {
  private static Path clone;
  private static Path unpacked;
  private static String version;

  @BeforeAll
  @Timeout(value = 10, unit = MINUTES) // A first build downloads the plugins.
  static void cloneAndPackage(@TempDir Path directory) {
    Needs.that(Files.exists(Checkout.file(".git")), "a git checkout to clone");
    clone = directory.resolve("clone");
    String url = "file://" + Checkout.ROOT;
    Exec.run("git", "clone", "--quiet", "--depth=1", url, clone).succeeds();
    Exec.run("make", "-C", clone, "dist").succeeds();

    version =
        Manifests.YAML
            .readTree(clone.resolve("deploy/helm/Chart.yaml"))
            .get("appVersion")
            .asString();
    Path tarball = clone.resolve("target/sandsweep-" + version + ".tar.gz");
    Exec.run("tar", "-xzf", tarball, "-C", directory).succeeds();
    unpacked = directory.resolve("sandsweep-" + version);
  }

  @Test
  void freshCloneClearsABusyVolume(TestNode node) {
    node.useLauncher(clone.resolve("controller/target/sandsweep/bin/sandsweep"));

    clearsABusyVolume(node);
  }

  @Test
  void tarballClearsABusyVolumeWithoutTheCheckout(TestNode node) {
    node.host().path(clone.toString()).mountTmpfs("4k");
    node.useLauncher(unpacked.resolve("bin/sandsweep"));
    node.option("config", unpacked.resolve("share/systemd/config.yaml")).option("mode", "clean");

    clearsABusyVolume(node);
  }

  @Test
  void kubectlPluginIsTheChartsVersion() {
    assertThat(Exec.run(unpacked.resolve("bin/kubectl-sandsweep"), "--version").succeeds().out())
        .contains(version);
  }

  @Test
  void krewManifestLeadsToThePluginInATarballThatKrewCanUnpack() throws IOException {
    String file = "sandsweep-" + version + ".tar.gz";
    Path tarball = clone.resolve("target/" + file);

    JsonNode platform =
        Manifests.YAML
            .readTree(
                Exec.run(
                        "scripts/krew-manifest",
                        "v" + version,
                        "https://git.invalid/sandsweep",
                        tarball)
                    .succeeds()
                    .out())
            .at("/spec/platforms/0");

    assertThat(Json.text(platform, "/uri")).endsWith("/releases/download/v" + version + "/" + file);
    assertThat(Files.readString(Path.of(tarball + ".sha256")))
        .startsWith(Json.text(platform, "/sha256") + " ");
    assertThat(unpacked.resolveSibling(Json.text(platform, "/bin"))).isExecutable();
    // krew refuses an archive that has a link.
    assertThat(Exec.run("tar", "-tvzf", tarball).succeeds().out().lines())
        .allMatch(line -> line.matches("[-d].*"));
  }

  @Test
  void unitStartsTheTarballsLauncherInTheHostsMountNamespace() throws IOException {
    List<String> unit = Files.readAllLines(unpacked.resolve("share/systemd/sandsweep.service"));

    assertThat(unit)
        .anyMatch(line -> line.startsWith("ExecStart=/opt/sandsweep/bin/sandsweep run"))
        .noneMatch(line -> line.matches("(Private|Protect|Mount|Dynamic)\\w+=.*|\\w+Paths=.*"));
  }

  @Test
  void sbomListsExactlyTheShippedLibraries() throws IOException {
    JsonNode sbom = Json.parse(Files.readString(unpacked.resolve("share/sbom.cdx.json")));
    var listed =
        sbom.get("components")
            .valueStream()
            .map(
                part ->
                    part.get("name").asString() + "-" + part.get("version").asString() + ".jar");

    try (var files = Files.list(unpacked.resolve("lib"))) {
      assertThat(files.map(file -> file.getFileName().toString()))
          .filteredOn(name -> name.endsWith(".jar") && !name.equals("sandsweep.jar"))
          .isNotEmpty()
          .hasSameElementsAs(listed.toList());
    }
  }

  /** MESOS-7366. */
  private static void clearsABusyVolume(TestNode node) {
    var volume = node.useKubeconfig().volumeWithCanaries();
    var pod = node.gonePod().csi("data", volume);
    var holder = node.openFileIn(pod.mount("data"));

    assertThat(node.clean()).isStuck().names(holder);
    holder.exit();
    assertThat(node.clean()).isDone();

    assertThat(pod).isRemoved();
    assertThat(volume).isIntact();
  }
}

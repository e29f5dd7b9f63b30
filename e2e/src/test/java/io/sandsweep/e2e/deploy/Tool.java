package io.sandsweep.e2e.deploy;

import io.sandsweep.e2e.node.Io;
import io.sandsweep.e2e.node.Needs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** A program that {@code scripts/install-tools} provides. */
public enum Tool {
  HELM3,
  HELM4,
  KUSTOMIZE,
  PROMETHEUS,
  PROMTOOL,
  ACTIONLINT,
  SHELLCHECK,
  /** The kubelet. The other programs of its version lie beside it. */
  KUBERNETES,
  ETCD,
  CONTAINERD,
  RUNC,
  /** The bridge plugin. The other plugins lie beside it. */
  CNI,
  BUSYBOX;

  /** Without the tool the calling test is skipped, or under {@code CI=true} fails. */
  public Path path() {
    Path path = link();
    Needs.that(Files.isExecutable(path), path.getFileName() + ", which `make tools` installs");
    return path;
  }

  /** Another program of the same package. */
  public Path sibling(String program) {
    return Io.get(() -> path().toRealPath()).resolveSibling(program);
  }

  /** For a test to which the version makes no difference. */
  public static Tool anyHelm() {
    return Files.isExecutable(HELM3.link()) && !Files.isExecutable(HELM4.link()) ? HELM3 : HELM4;
  }

  ProcessBuilder command(Object... arguments) {
    ProcessBuilder builder = Exec.command(arguments);
    return builder.command(prepend(path().toString(), builder.command()));
  }

  public Exec run(Object... arguments) {
    return Exec.run(command(arguments));
  }

  private Path link() {
    String version = this == KUBERNETES ? "-" + System.getenv().getOrDefault(name(), "1.34") : "";
    return Checkout.file(".tools/bin/" + name().toLowerCase(Locale.ROOT) + version);
  }

  private static List<String> prepend(String first, List<String> rest) {
    return Stream.concat(Stream.of(first), rest.stream()).toList();
  }
}

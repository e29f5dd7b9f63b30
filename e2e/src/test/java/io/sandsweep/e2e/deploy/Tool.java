package io.sandsweep.e2e.deploy;

import io.sandsweep.e2e.node.Needs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** A program that {@code scripts/install-tools} provides. */
enum Tool {
  HELM3,
  HELM4,
  KUSTOMIZE,
  PROMETHEUS,
  PROMTOOL,
  ACTIONLINT,
  SHELLCHECK;

  /** Without the tool the calling test is skipped, or under {@code CI=true} fails. */
  Path path() {
    Path path = link();
    Needs.that(Files.isExecutable(path), path.getFileName() + ", which `make tools` installs");
    return path;
  }

  /** For a test to which the version makes no difference. */
  static Tool anyHelm() {
    return Files.isExecutable(HELM3.link()) && !Files.isExecutable(HELM4.link()) ? HELM3 : HELM4;
  }

  ProcessBuilder command(Object... arguments) {
    ProcessBuilder builder = Exec.command(arguments);
    return builder.command(prepend(path().toString(), builder.command()));
  }

  Exec run(Object... arguments) {
    return Exec.run(command(arguments));
  }

  private Path link() {
    return Checkout.file(".tools/bin/" + name().toLowerCase(Locale.ROOT));
  }

  private static List<String> prepend(String first, List<String> rest) {
    return Stream.concat(Stream.of(first), rest.stream()).toList();
  }
}

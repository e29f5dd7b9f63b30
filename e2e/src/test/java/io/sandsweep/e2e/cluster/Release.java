package io.sandsweep.e2e.cluster;

import io.sandsweep.e2e.deploy.Checkout;
import io.sandsweep.e2e.deploy.Exec;
import io.sandsweep.e2e.node.Needs;
import java.nio.file.Files;
import java.nio.file.Path;

/** A source tree in which the product is built, and the tag that its image gets. */
record Release(String tag, Path sources) {
  static final Release CURRENT = new Release("current", Checkout.ROOT);

  private static final String BUILD =
      """
      mkdir -p "$2"
      git -c safe.directory="$PWD" archive "$1" | tar -x -C "$2"
      make -C "$2" build
      touch "$2/built"
      """;

  /** Builds a commit of this repository's history, unless an earlier run has. */
  static Release of(String commit) {
    Path sources = Checkout.file(".tools/releases/" + commit);
    if (!Files.exists(sources.resolve("built"))) {
      Needs.program("git");
      Exec found =
          Exec.run("git", "-c", "safe.directory=" + Checkout.ROOT, "cat-file", "-e", commit);
      Needs.that(found.exitCode() == 0, "a clone whose history has the commit " + commit);
      Exec.run("sh", "-ec", BUILD, "sh", commit, sources).succeeds();
    }
    return new Release(commit, sources);
  }

  /** In the chart's default registry, which never resolves. */
  String image() {
    return "registry.invalid/sandsweep:" + tag;
  }

  Path chart() {
    return sources.resolve("deploy/helm");
  }
}

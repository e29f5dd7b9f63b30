package io.sandsweep.e2e.deploy;

import io.sandsweep.e2e.node.Host;
import io.sandsweep.e2e.node.Io;
import java.nio.file.Files;
import java.nio.file.Path;

/** The image's files, made without Docker: the Dockerfile's last stage, on a minimal base. */
public record Image(Path root) {
  /** Stands in for the base image: the few programs that it must have, and glibc. */
  private static final String BASE =
      """
      cd "$1"
      mkdir -p bin dev etc/sandsweep proc tmp var/run/secrets/kubernetes.io/serviceaccount .old
      touch dev/null
      echo root:x:0:0::/root:/bin/sh >etc/passwd
      for program in sh readlink dirname rm umount; do cp -L "$(command -v $program)" bin; done
      runtime=$1/opt/sandsweep/runtime
      ldd bin/* "$runtime"/bin/java "$runtime"/lib/*.so "$runtime"/lib/server/*.so opt/sandsweep/lib/jni/*/* 2>/dev/null |
        grep -o '/[^ ]* (' | cut -d' ' -f1 | grep -v "^$1/" | sort -u | xargs cp -L --parents -t .
      if [ -d /usr/lib/locale/C.utf8 ]; then cp -R --parents /usr/lib/locale/C.utf8 .; fi
      """;

  private static final String RUN_INSIDE =
      """
      [ "$(id -u)" = 0 ] || user=--map-root-user
      exec env -i PATH=/usr/bin:/bin unshare $user --mount --pid --fork --mount-proc --root="$1" sh -ec "$2"
      """;

  public static Image assemble(Path root) {
    return assemble(Checkout.ROOT, root);
  }

  /** From the product that is built in this source tree. */
  public static Image assemble(Path sources, Path root) {
    Host.start().close(); // Skips the test where there are no namespaces to be had.
    Path product = sources.resolve("controller/target/sandsweep");
    String javaHome = "JAVA_HOME=" + System.getProperty("java.home");
    Exec.run("env", javaHome, sources.resolve("scripts/image-tree"), product, root).succeeds();
    Exec.run("sh", "-ec", BASE, "sh", root).succeeds();
    String dockerfile = Io.get(() -> Files.readString(sources.resolve("Dockerfile")));
    dockerfile
        .substring(dockerfile.lastIndexOf("\nFROM "))
        .lines()
        .filter(line -> line.startsWith("RUN "))
        .forEach(
            line ->
                Exec.run("sh", "-ec", RUN_INSIDE, "sh", root, line.substring("RUN ".length()))
                    .succeeds());
    return new Image(root);
  }
}

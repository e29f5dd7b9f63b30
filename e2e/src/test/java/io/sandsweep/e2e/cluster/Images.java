package io.sandsweep.e2e.cluster;

import io.sandsweep.e2e.deploy.Exec;
import io.sandsweep.e2e.deploy.Image;
import io.sandsweep.e2e.deploy.Tool;
import java.nio.file.Path;

/** Image archives for {@code ctr images import}, made without Docker or a registry. */
final class Images {
  /** For every workload, and for the pods' sandboxes. */
  static final String BUSYBOX = "registry.invalid/busybox:test";

  private static final String LAY_OUT_BUSYBOX =
      """
      mkdir -p "$2/bin"
      cp "$1" "$2/bin/busybox"
      for program in sh cat date sleep; do ln -s busybox "$2/bin/$program"; done
      """;

  /** The format of {@code docker save}, with one layer. */
  private static final String PACK =
      """
      mkdir "$1.parts"
      cd "$1.parts"
      chmod -R a+rX "$1"
      tar -C "$1" -cf layer.tar .
      cat >config.json <<END
      {"os": "linux", "architecture": "$3",
       "config": {"Env": ["PATH=/usr/local/bin:/usr/bin:/bin"], "Cmd": $4},
       "rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum layer.tar | cut -c-64)"]}}
      END
      cat >manifest.json <<END
      [{"RepoTags": ["$2"], "Config": "config.json", "Layers": ["layer.tar"]}]
      END
      tar --remove-files -cf "$1.tar" manifest.json config.json layer.tar
      """;

  private Images() {}

  /** Lays the files out in {@code root}, and returns the archive, which lies beside it. */
  static Path ofProduct(Release release, Path root) {
    Image.assemble(release.sources(), root);
    return pack(root, release.image(), "[\"sandsweep\"]");
  }

  static Path ofBusybox(Path root) {
    Exec.run("sh", "-ec", LAY_OUT_BUSYBOX, "sh", Tool.BUSYBOX.path(), root).succeeds();
    return pack(root, BUSYBOX, "[\"sh\", \"-c\", \"" + PodSpec.UNTIL_TERM + "\"]");
  }

  private static Path pack(Path root, String name, String command) {
    String architecture = System.getProperty("os.arch").replace("aarch64", "arm64");
    Exec.run("sh", "-ec", PACK, "sh", root, name, architecture, command).succeeds();
    return Path.of(root + ".tar");
  }
}

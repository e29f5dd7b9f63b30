package io.sandsweep.linux.sys;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sandsweep.linux.OnKernel;
import io.sandsweep.linux.Scratch;
import io.sandsweep.util.HostPath;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@OnKernel
class DirectoryTest {
  @ParameterizedTest
  @EnumSource
  void descendsThroughNoMountAndNoSymlink(Boundary boundary, Scratch scratch) throws Exception {
    scratch.sh(
        """
        mkdir -p volume/below pod/bind pod/plain/below; touch pod/plain/below/file
        mount --bind volume pod/bind; ln -s plain pod/link
        """);
    try (Directory root = Directory.at(scratch.hostPath(""), boundary);
        Directory below = root.descend(HostPath.of("pod/plain/below"))) {
      assertThat(below.path()).isEqualTo(scratch.hostPath("pod/plain/below"));
      assertThat(below.list()).extracting(it -> it.name().toString()).containsExactly("file");
      assertRefused(root, "pod/bind", Errno.EXDEV);
      assertRefused(root, "pod/bind/below", Errno.EXDEV);
      assertRefused(root, "pod/link", Errno.ENOTDIR);
      assertRefused(root, "pod/link/below", Errno.ENOTDIR);
      assertRefused(root, "pod/none/below", Errno.ENOENT);
      // A leading slash must not lead out of the directory.
      assertRefused(root, "/proc", Errno.ENOENT);
    }
  }

  @ParameterizedTest
  @EnumSource
  void descendsAPathThatIsTooLongForTheKernel(Boundary boundary, Scratch scratch) throws Exception {
    String path = ("n".repeat(250) + "/").repeat(20) + "last";
    scratch.sh("mkdir -p " + path);
    try (Directory root = Directory.at(scratch.hostPath(""), boundary);
        Directory parent = root.descend(HostPath.of(path).parent())) {
      assertThat(parent.list()).extracting(it -> it.name().toString()).containsExactly("last");
    }
  }

  private static void assertRefused(Directory root, String path, Errno errno) {
    assertThatThrownBy(() -> root.descend(HostPath.of(path)).close(), path)
        .isInstanceOfSatisfying(
            SystemCallException.class, failure -> assertThat(failure.errno()).isEqualTo(errno));
  }
}

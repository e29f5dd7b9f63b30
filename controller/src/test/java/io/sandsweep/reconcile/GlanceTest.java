package io.sandsweep.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.linux.OnKernel;
import io.sandsweep.linux.Scratch;
import io.sandsweep.orchestrator.kubernetes.kubelet.PodLayout;
import io.sandsweep.reconcile.observe.Surveyor;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The looks between two surveys tell a new hazard from a pod's ordinary start and end. */
@OnKernel
class GlanceTest {
  private static final String TARGET = "kubelet/pods/a/volumes/kubernetes.io~csi/data/mount";
  private static final String EMPTY_DIR = "kubelet/pods/a/volumes/kubernetes.io~empty-dir/work";

  @Test
  void aVolumeIsNewsOnlyIfItsDirectoryOutlastsItsMount(Scratch scratch) throws Exception {
    Surveyor surveyor = surveyed(scratch);
    String publish = "mkdir -p %1$s; mount --bind disk %1$s".formatted(TARGET);

    scratch.sh(publish);
    assertThat(surveyor.glance()).isFalse();
    scratch.sh("umount %1$s; rmdir %1$s".formatted(TARGET));
    assertThat(surveyor.glance()).isFalse();

    scratch.sh(publish);
    assertThat(surveyor.glance()).isFalse();
    scratch.sh("umount " + TARGET);
    assertThat(surveyor.glance()).isTrue();
  }

  @Test
  void aShareInAnEmptyDirIsNewsWhenItComesAndWhenItGoes(Scratch scratch) throws Exception {
    Surveyor surveyor = surveyed(scratch);

    scratch.sh("mkdir %1$s/share; mount --bind disk %1$s/share".formatted(EMPTY_DIR));
    assertThat(surveyor.glance()).isTrue();

    surveyor.survey();
    assertThat(surveyor.glance()).isFalse();
    scratch.sh("umount %1$s/share; rmdir %1$s/share".formatted(EMPTY_DIR));
    assertThat(surveyor.glance()).isTrue();
  }

  @Test
  void aVolumeThatIsMountedOverStrandedFilesIsNews(Scratch scratch) throws Exception {
    scratch.write(TARGET + "/only-copy", "x");
    Surveyor surveyor = surveyed(scratch);

    scratch.sh("mount --bind disk " + TARGET);

    assertThat(surveyor.glance()).isTrue();
  }

  @Test
  void aPeekClearsOnlyAPodThatItHasSeenWhole(Scratch scratch) throws Exception {
    Surveyor surveyor = surveyed(scratch);
    List<String> pods = List.of("gone", "a");
    scratch.write(EMPTY_DIR + "/deep/down/file", "x");
    scratch.sh("mkdir -p %1$s; mount --bind disk %1$s".formatted(TARGET));
    assertThat(surveyor.peek(pods)).isFalse();

    scratch.sh("mount --bind disk %s/deep/down".formatted(EMPTY_DIR));
    assertThat(surveyor.peek(pods)).isTrue();
    scratch.sh("umount %s/deep/down %s".formatted(EMPTY_DIR, TARGET));
    assertThat(surveyor.peek(pods)).isFalse();

    scratch.write(TARGET + "/only-copy", "x");
    assertThat(surveyor.peek(pods)).isTrue();

    scratch.sh("rm %s/only-copy; cd %s; touch $(seq 300)".formatted(TARGET, EMPTY_DIR));
    assertThat(surveyor.peek(pods)).isTrue();
  }

  @Test
  void aPodRemainsUntilItsDirectoryHasGone(Scratch scratch) throws Exception {
    Surveyor surveyor = surveyed(scratch);
    List<String> pods = List.of("gone", "a");
    assertThat(surveyor.anyRemains(pods)).isTrue();

    scratch.sh("mount --bind disk kubelet/pods/a");
    assertThat(surveyor.anyRemains(pods)).isTrue();

    scratch.sh("umount kubelet/pods/a; rm -r kubelet/pods/a");
    assertThat(surveyor.anyRemains(pods)).isFalse();
  }

  private static Surveyor surveyed(Scratch scratch) throws Exception {
    scratch.sh("mkdir -p logs cgroup disk " + EMPTY_DIR);
    var surveyor =
        new Surveyor(
            new PodLayout(
                scratch.hostPath("kubelet"), scratch.hostPath("logs"), scratch.hostPath("cgroup")));
    surveyor.survey();
    return surveyor;
  }
}

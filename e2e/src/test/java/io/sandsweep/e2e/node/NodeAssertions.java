package io.sandsweep.e2e.node;

import org.assertj.core.api.AbstractAssert;
import org.assertj.core.api.Assertions;

/** AssertJ's {@code assertThat}, extended to the things on a test node. */
public final class NodeAssertions extends Assertions {
  private NodeAssertions() {}

  public static ResultAssert assertThat(Result result) {
    return new ResultAssert(result);
  }

  public static PathAssert assertThat(NodePath path) {
    return new PathAssert(path);
  }

  public static VolumeAssert assertThat(Volume volume) {
    return new VolumeAssert(volume);
  }

  public static PodAssert assertThat(TestPod pod) {
    return new PodAssert(pod);
  }

  public static final class PathAssert extends AbstractAssert<PathAssert, NodePath> {
    private PathAssert(NodePath path) {
      super(path, PathAssert.class);
    }

    public PathAssert exists() {
      return check(actual.exists(), "to exist");
    }

    public PathAssert doesNotExist() {
      return check(!actual.exists(), "not to exist");
    }

    public PathAssert isMounted() {
      return check(actual.isMounted(), "to be mounted");
    }

    public PathAssert isNotMounted() {
      return check(!actual.isMounted(), "not to be mounted");
    }

    public PathAssert hasContent(String content) {
      exists();
      assertThat(actual.read()).as("%s", actual).isEqualTo(content);
      return this;
    }

    private PathAssert check(boolean holds, String expectation) {
      if (!holds) {
        throw failure("Expected %s %s", actual, expectation);
      }
      return this;
    }
  }

  public static final class VolumeAssert extends AbstractAssert<VolumeAssert, Volume> {
    private VolumeAssert(Volume volume) {
      super(volume, VolumeAssert.class);
    }

    public VolumeAssert isIntact() {
      return isIntactIn(actual.directory());
    }

    public VolumeAssert isIntactIn(NodePath place) {
      assertThat(actual.lostIn(place)).as("canaries of %s lost in %s", actual, place).isEmpty();
      return this;
    }
  }

  public static final class PodAssert extends AbstractAssert<PodAssert, TestPod> {
    private PodAssert(TestPod pod) {
      super(pod, PodAssert.class);
    }

    /** Its directory, mounts and cgroups are all gone. */
    public PodAssert isRemoved() {
      assertThat(actual.directory()).doesNotExist();
      return hasNoMounts().hasNoCgroups();
    }

    /** Under any of the paths that the kubelet's root has. */
    public PodAssert hasNoMounts() {
      assertThat(actual.directory().host().mountPoints())
          .as("mounts of %s", actual)
          .noneMatch(point -> point.contains(actual.id()));
      return this;
    }

    public PodAssert hasNoCgroups() {
      actual.cgroups().forEach(cgroup -> assertThat(cgroup).doesNotExist());
      return this;
    }
  }
}

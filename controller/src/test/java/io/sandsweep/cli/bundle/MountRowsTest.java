package io.sandsweep.cli.bundle;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.util.HostPath;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Filesystems that a test cannot mount. */
class MountRowsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ext4        | /dev/nvme1n1          | rw,errors=remount-ro        | /dev/nvme1n1 rw,errors=remount-ro
          ceph        | 10.0.0.1:6789:/       | rw,name=admin,secret=AQBx   | (omitted) rw,(omitted)
          cifs        | //user:pass@files/a   | rw,vers=3.1,username=me,hard| (omitted) rw,vers=3.1,hard,(omitted)
          fuse.rclone | :s3,key=AKIA:bucket   | rw,user_id=0,allow_other    | (omitted) rw,user_id=0,allow_other
          fuse        | /dev/token123         | ro,uid=hunter2,hunter2      | (omitted) ro,(omitted)
          """)
  void keepsOnlyWhatIsKnownToBeHarmless(String type, String source, String options, String kept) {
    var mount =
        new Mount(
            2,
            1,
            new Location("0:9", HostPath.ROOT),
            HostPath.of("/m"),
            3,
            4,
            type,
            source,
            options);

    assertThat(MountRows.of(mount).line())
        .isEqualTo("2 1 0:9 / /m shared:3 master:4 - " + type + " " + kept);
  }
}

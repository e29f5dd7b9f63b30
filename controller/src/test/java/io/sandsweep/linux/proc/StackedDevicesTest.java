package io.sandsweep.linux.proc;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.linux.OnKernel;
import io.sandsweep.linux.Scratch;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountInfo;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A device-mapper device belongs to the whole machine, so a tree of files stands in for sysfs. */
@OnKernel
class StackedDevicesTest {
  private static final String SYSFS =
      """
      mount -t tmpfs sysfs /sys
      cd /sys
      mkdir -p class/block dev/block block
      device() {
        mkdir -p devices/$2/holders
        ln -s ../../devices/$2 dev/block/$1
        ln -s ../../devices/$2 class/block/
      }
      device 8:16 sdb
      device 8:17 sdb/sdb1
      device 8:32 sdc
      device 9:0 md0
      device 253:3 dm-3
      mkdir devices/dm-3/dm
      echo luks-data >devices/dm-3/dm/name
      ln -s ../../dm-3 devices/sdb/holders/
      ln -s ../../../md0 devices/sdb/sdb1/holders/
      """;

  @Test
  void mappingsOnADeviceOrItsPartitionsAreNamed(Scratch scratch) throws Exception {
    scratch.sh(SYSFS);

    for (String row :
        new String[] {"8:16 / /m rw - ext4 /dev/sdb", "0:5 /sdb /m rw - devtmpfs x"}) {
      assertThat(StackedDevices.on(mount(row)))
          .extracting(holder -> holder.path().toString())
          .containsExactly("/dev/mapper/luks-data", "/dev/md0");
    }
    assertThat(StackedDevices.on(mount("8:32 / /m rw - ext4 /dev/sdc"))).isEmpty();
    assertThat(StackedDevices.on(mount("0:40 / /m rw - nfs4 server:/"))).isEmpty();

    assertThat(StackedDevices.mappingOf(mount("253:3 / /m rw - ext4 /dev/mapper/luks-data")))
        .map(holder -> holder.path().toString())
        .contains("/dev/mapper/luks-data");
    assertThat(StackedDevices.mappingOf(mount("253:3 / /m rw - ext4 /dev/mapper/closed")))
        .as("a number that has gone to another mapping")
        .isEmpty();
    assertThat(StackedDevices.mappingOf(mount("8:32 / /m rw - ext4 /dev/sdc"))).isEmpty();
  }

  @Test
  void deviceHasGoneOnlyIfSysfsShowsBlockDevicesAndNotThatOne(Scratch scratch) throws Exception {
    scratch.sh(SYSFS + "echo CRYPT-LUKS2 >devices/dm-3/dm/uuid");
    Mount detached = mount("8:96 / /m rw - ext4 /dev/sdg");

    assertThat(
            List.of(
                detached,
                mount("0:5 /sdg /m rw - devtmpfs x"),
                mount("253:3 / /m rw - xfs /dev/mapper/luks-data")))
        .allMatch(new VanishedDevices()::isUnder);
    assertThat(
            List.of(
                mount("8:16 / /m rw - ext4 /dev/sdg"),
                mount("0:5 /sdb /m rw - devtmpfs x"),
                mount("0:41 / /m rw - tmpfs /dev/shm")))
        .noneMatch(new VanishedDevices()::isUnder);

    scratch.sh("mount -t tmpfs empty /sys");
    assertThat(new VanishedDevices().isUnder(detached)).isFalse();
  }

  private static Mount mount(String row) throws IOException {
    return MountInfo.parse(("2 1 " + row + " rw\n").getBytes(US_ASCII)).get(0);
  }
}

package io.sandsweep.linux;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import org.junit.jupiter.api.Test;

class MountTallyTest {
  @Test
  void mountsThatAreEachOthersParentsAreRefusedRatherThanMissed() throws IOException {
    byte[] rows =
        """
        1 0 8:1 / / rw - ext4 /dev/a rw
        2 3 0:2 / /stack rw - tmpfs t rw
        3 2 0:3 / /stack rw - tmpfs t rw
        """
            .getBytes(UTF_8);
    var table = new MountTable(MountInfo.parse(rows));

    assertThatIOException()
        .isThrownBy(() -> MountTable.read(() -> rows, 1))
        .withMessageContaining("changed while");
    assertThatIOException()
        .isThrownBy(() -> new MountTally().add(table))
        .withMessageContaining("changed while");
  }
}

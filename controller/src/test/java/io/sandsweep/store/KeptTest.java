package io.sandsweep.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.linux.Directory;
import io.sandsweep.linux.HostPath;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KeptTest {

  @Test
  void workAndKeepEachSeeTheOther(@TempDir Path temporary) throws IOException {
    try (Directory state = Directory.at(HostPath.of(temporary.toString()))) {
      new Kept("kept", Instant.EPOCH).add(state);
      try (var late = new Kept.Work(state, "kept");
          var other = new Kept.Work(state, "other")) {
        assertThat(late.mustStop()).isTrue();
        assertThat(other.mustStop()).isFalse();
        assertThat(Kept.isWorkedOn(state, "kept")).isTrue();
        assertThat(Kept.isWorkedOn(state, "idle")).isFalse();
      }
      assertThat(Kept.isWorkedOn(state, "kept")).isFalse();
    }
  }
}

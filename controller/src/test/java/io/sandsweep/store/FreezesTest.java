package io.sandsweep.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.linux.OnKernel;
import io.sandsweep.linux.Scratch;
import org.junit.jupiter.api.Test;

@OnKernel
class FreezesTest {
  /** A plain file stands in for the freezer's: only its path is in question. */
  @Test
  void thawsASliceWhoseNameSystemdHasEscaped(Scratch scratch) throws Exception {
    scratch.write("a\\x2db.slice/freezer.state", "FROZEN");
    new Freezes(scratch.open("state")).freezing(scratch.hostPath("a\\x2db.slice"));

    new Freezes(scratch.open("state")).undo();

    assertThat(scratch.path("a\\x2db.slice/freezer.state")).hasContent("THAWED");
  }
}

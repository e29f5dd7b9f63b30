package io.sandsweep.util;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HostPathTest {

  @Property(seed = "1")
  void anyBytesSurviveTextAndPrintHarmlessly(@ForAll byte[] bytes) {
    assertThat(Text.encode(Text.decode(bytes))).isEqualTo(bytes);
    assertThat(Text.inert(Text.decode(bytes))).doesNotContainPattern("[\\p{Cc}\\p{Cf}\\p{Cs}]");
  }

  @Test
  void differentNamesNeverPrintAlike() {
    assertThat(HostPath.of(new byte[] {'a', (byte) 0xFF, '\n', 0x1B}))
        .hasToString("a\\xff\\x0a\\x1b");
    assertThat(HostPath.of("a\\xff")).hasToString("a\\\\xff");
    assertThat(HostPath.of("/d\u00e9j\u00e0 vu/\u202e"))
        .hasToString("/d\u00e9j\u00e0 vu/\\xe2\\x80\\xae");
  }

  @ParameterizedTest
  @CsvSource({
    "/a/b, /a, true",
    "/a, /a, true",
    "/ab, /a, false",
    "/a, /, true",
    "/a//b/, /a/b, true",
    "/, /a, false"
  })
  void containmentGoesByWholeNames(String path, String ancestor, boolean within) {
    assertThat(HostPath.of(path).isWithin(HostPath.of(ancestor))).isEqualTo(within);
  }

  @Test
  void parsesWhatItPrints() {
    var random = new Random(1);
    byte[] alphabet = {'\\', 'x', '2', 'd', '0', '\n', '$', (byte) 0xC3, (byte) 0xA9, (byte) 0xFF};
    for (int round = 0; round < 5000; round++) {
      byte[] name = new byte[1 + random.nextInt(8)];
      for (int i = 0; i < name.length; i++) {
        name[i] = alphabet[random.nextInt(alphabet.length)];
      }
      HostPath path = HostPath.of(name);
      assertThat(HostPath.parse(path.toString())).isEqualTo(path);
    }
  }
}

package io.sandsweep.reference;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.model.Cause;
import io.sandsweep.model.CauseExamples;
import io.sandsweep.model.Notice;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The generated parts of docs/reference are current. {@code make reference} rewrites them. */
class ReferencePagesTest {
  static Stream<Page> pages() throws ReflectiveOperationException {
    return Stream.of(
        page("commands.md", CommandBlocks.ofTheNode()),
        page("kubectl.md", CommandBlocks.ofThePlugin()),
        page("causes.md", CauseBlocks.all()),
        page("metrics.md", MetricBlocks.all()));
  }

  @ParameterizedTest
  @MethodSource("pages")
  void pageIsCurrent(Page page) throws IOException {
    String current = page.withCurrentBlocks();
    if (Boolean.getBoolean("reference.refresh")) {
      Files.writeString(page.file(), current);
    }

    assertThat(Files.readString(page.file()))
        .withFailMessage("%s is out of date: run `make reference`", page)
        .isEqualTo(current);
  }

  @Test
  void everyCauseAndNoticeHasASample() {
    assertThat(Samples.FINDINGS)
        .as("the causes in Samples")
        .map(sample -> sample.finding().cause().name())
        .containsExactlyInAnyOrderElementsOf(CauseExamples.ALL.stream().map(Cause::name).toList());
    assertThat(Samples.NOTICES)
        .as("the notices in Samples")
        .<Class<?>>map(notice -> notice.what().getClass())
        .contains(Notice.What.class.getPermittedSubclasses());
  }

  private static Page page(String name, Map<String, String> blocks) {
    return new Page(Path.of("../docs/reference", name), blocks);
  }
}

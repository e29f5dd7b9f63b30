package io.sandsweep.reference;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The links between the repository's Markdown files. */
class LinksTest {
  private static final Path REPOSITORY = Path.of("..");
  private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.*)");

  /** Its path, and its anchor. A colon in the path means a URL. */
  private static final Pattern LINK = Pattern.compile("]\\(([^\\s):#]*)(?:#([^\\s)]+))?\\)");

  @Test
  void everyRelativeLinkLeadsToAFileAndEveryAnchorToAHeading() throws IOException {
    List<Path> pages = pagesIn(REPOSITORY);
    var broken = new ArrayList<String>();
    for (Path page : pages) {
      for (var link : LINK.matcher(withoutCodeBlocks(page)).results().toList()) {
        Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
        String anchor = link.group(2);
        if (!Files.exists(target) || (anchor != null && !anchorsIn(target).contains(anchor))) {
          broken.add(REPOSITORY.relativize(page) + ": " + link.group().substring(1));
        }
      }
    }

    assertThat(pages).contains(REPOSITORY.resolve("README.md"));
    assertThat(broken).withFailMessage("Broken links:%n%s", String.join("\n", broken)).isEmpty();
  }

  /** Leaves out what the build and the tools have made. */
  private static List<Path> pagesIn(Path directory) throws IOException {
    var pages = new ArrayList<Path>();
    try (Stream<Path> entries = Files.list(directory)) {
      for (Path entry : entries.sorted().toList()) {
        String name = entry.getFileName().toString();
        if (name.endsWith(".md")) {
          pages.add(entry);
        } else if (Files.isDirectory(entry) && !name.matches("target|\\..*")) {
          pages.addAll(pagesIn(entry));
        }
      }
    }
    return pages;
  }

  /** A heading that is repeated gets a number, as on GitHub. */
  private static Set<String> anchorsIn(Path page) throws IOException {
    var anchors = new HashSet<String>();
    for (var heading : HEADING.matcher(withoutCodeBlocks(page)).results().toList()) {
      String anchor = Markdown.anchor(heading.group(1));
      String unique = anchor;
      for (int repeat = 1; !anchors.add(unique); repeat++) {
        unique = anchor + "-" + repeat;
      }
    }
    return anchors;
  }

  private static String withoutCodeBlocks(Path page) throws IOException {
    return Files.readString(page).replaceAll("(?ms)^ *```.*?^ *```$", "");
  }
}

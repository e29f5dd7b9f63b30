package io.sandsweep.util.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.List;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The {@code --file} option: writes a gzipped tar to a new file, or to standard output. */
public final class ArchiveOutput {
  private static final String STANDARD_OUTPUT = "-";

  @Option(
      names = "--file",
      paramLabel = "FILE",
      description =
          "Where the archive goes; - is standard output. Default: a new file here, or none with -o json.")
  private @Nullable String file;

  public record TextFile(String name, String text) {}

  public boolean isGiven() {
    return file != null;
  }

  public boolean isStandardOutput() {
    return STANDARD_OUTPUT.equals(file);
  }

  /** Returns the archive's name. It overwrites nothing. */
  public String write(String defaultName, Instant time, List<TextFile> entries) {
    String name = file == null ? defaultName : file;
    try (var tar =
        new TarArchiveOutputStream(
            new GZIPOutputStream(
                isStandardOutput()
                    ? new FileOutputStream(FileDescriptor.out)
                    : Files.newOutputStream(Path.of(name), StandardOpenOption.CREATE_NEW)))) {
      for (TextFile each : entries) {
        byte[] content = each.text.getBytes(UTF_8);
        var entry = new TarArchiveEntry(each.name);
        entry.setSize(content.length);
        entry.setModTime(FileTime.from(time));
        tar.putArchiveEntry(entry);
        tar.write(content);
        tar.closeArchiveEntry();
      }
    } catch (FileAlreadyExistsException taken) {
      throw new Exit.Failure(Exit.USAGE, "--file: " + name + " exists already");
    } catch (IOException failure) {
      throw new Exit.Failure(
          Exit.USAGE,
          "--file: cannot write " + name + "; name another place, or - for standard output");
    }
    return name;
  }
}

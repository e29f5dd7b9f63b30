package io.sandsweep.plugin.quarantine;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import io.sandsweep.plugin.remote.Cluster;
import io.sandsweep.plugin.remote.Ending;
import io.sandsweep.util.Sha256;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Progress;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.List;
import java.util.Set;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;

/** Fetches a quarantine entry into a new file, and lists its checksums only if it arrived whole. */
record Download(Path archive, Path checksums) {
  private static final String CHECKSUM_LINE = "sandsweep: sha256 ";
  private static final String SKIPPED_LINE = "sandsweep: not exported";

  /** {@code skipped} has the node's words for each mount or special file that it passed over. */
  record Saved(
      String archive,
      String checksums,
      String sha256,
      long bytes,
      long files,
      List<String> skipped) {}

  static Download to(Path archive) {
    var download = new Download(archive, Path.of(archive + ".sha256sums"));
    for (Path file : List.of(download.archive, download.checksums)) {
      if (Files.exists(file, NOFOLLOW_LINKS)) {
        throw new Exit.Failure(
            Exit.USAGE, file + " exists; remove it, or choose another with --to");
      }
    }
    return download;
  }

  Saved fetch(Cluster cluster, String node, String entry) throws IOException {
    MessageDigest digest = Sha256.digest();
    Ending ending;
    try (var out = new DigestOutputStream(create(archive), digest);
        var shown = new Progress(() -> "fetched " + Output.bytes(archive.toFile().length()))) {
      ending =
          cluster.stream(node, List.of("quarantine", "export", "--checksum", "--", entry), out);
    } catch (Exit.Failure cutOff) {
      throw incomplete(String.valueOf(cutOff.getMessage()));
    }
    if (ending.exitCode() > Exit.SOMETHING_LEFT) {
      throw incomplete(node + ": " + ending.reason());
    }
    String sha256 = Sha256.hex(digest);
    if (ending.errors().stream().noneMatch((CHECKSUM_LINE + sha256)::equals)) {
      throw incomplete("what arrived does not have the checksum of what " + node + " sent");
    }
    return new Saved(
        archive.toString(),
        checksums.toString(),
        sha256,
        Files.size(archive),
        listChecksums(),
        ending.errors().stream()
            .filter(line -> line.startsWith(SKIPPED_LINE))
            .map(line -> line.substring(line.indexOf(' ') + 1))
            .toList());
  }

  private Exit.Failure incomplete(String reason) {
    return new Exit.Failure(
        Exit.CANNOT_KNOW, reason + "; " + archive + " is not a whole copy, so remove it");
  }

  /** For its owner alone, since these are a workload's files. */
  private static OutputStream create(Path file) throws IOException {
    var ownerOnly =
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"));
    try {
      return new BufferedOutputStream(
          Channels.newOutputStream(
              Files.newByteChannel(file, Set.of(CREATE_NEW, WRITE), ownerOnly)));
    } catch (IOException failure) {
      throw new IOException(
          "cannot create " + file + ": " + failure.getClass().getSimpleName(), failure);
    }
  }

  /** Names are bytes, so they pass through as Latin-1. Returns how many files there are. */
  private long listChecksums() throws IOException {
    long files = 0;
    try (var tar =
            new TarArchiveInputStream(
                new BufferedInputStream(Files.newInputStream(archive)), ISO_8859_1.name());
        OutputStream list = create(checksums)) {
      for (TarArchiveEntry file = tar.getNextEntry(); file != null; file = tar.getNextEntry()) {
        if (file.isFile() && !file.isSymbolicLink()) {
          MessageDigest digest = Sha256.digest();
          tar.transferTo(new DigestOutputStream(OutputStream.nullOutputStream(), digest));
          list.write(line(Sha256.hex(digest), file.getName()).getBytes(ISO_8859_1));
          files++;
        }
      }
    }
    return files;
  }

  /** As sha256sum writes it. "./" keeps a file named "-" from meaning standard input. */
  private static String line(String sha256, String name) {
    String escaped = name.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r");
    return (escaped.equals(name) ? "" : "\\") + sha256 + "  ./" + escaped + "\n";
  }
}

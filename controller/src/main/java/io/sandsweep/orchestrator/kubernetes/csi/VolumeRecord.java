package io.sandsweep.orchestrator.kubernetes.csi;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.Volume;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Json;
import io.sandsweep.util.Text;
import java.util.Optional;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * A {@code vol_data.json}, in which the kubelet notes whose volume a directory is for.
 *
 * @param volume in a form that is safe to print
 * @param exactHandle as the driver knows it, and so not for printing
 */
public record VolumeRecord(Volume volume, String exactHandle, String content) {
  public static final HostPath FILE = HostPath.of("vol_data.json");

  private static final int MAX_BYTES = 16 << 10;

  /** Empty unless the file is there and names a driver and a handle. Enters no mount. */
  public static Optional<VolumeRecord> read(Directory base, HostPath volumeDirectory)
      throws SystemCallException {
    try (Directory directory = base.descend(volumeDirectory);
        Fd file = directory.openFile(FILE)) {
      byte[] content = file.readAll(MAX_BYTES);
      JsonNode json = Json.MAPPER.readTree(content);
      String driver = json.path("driverName").asString("");
      String handle = json.path("volumeHandle").asString("");
      var volume =
          new Volume(volumeDirectory.name().toString(), Text.inert(driver), Text.inert(handle));
      return driver.isEmpty() || handle.isEmpty()
          ? Optional.empty()
          : Optional.of(new VolumeRecord(volume, handle, new String(content, UTF_8)));
    } catch (JacksonException malformed) {
      return Optional.empty();
    } catch (SystemCallException failure) {
      if (failure.is(Errno.ENOENT, Errno.ENOTDIR)) {
        return Optional.empty();
      }
      throw failure;
    }
  }

  public boolean isOf(Volume other) {
    return volume.driver().equals(other.driver()) && volume.handle().equals(other.handle());
  }
}

package io.sandsweep.linux.mount;

import io.sandsweep.util.HostPath;
import org.jspecify.annotations.Nullable;

/**
 * A file by its filesystem and its path inside that filesystem. Unlike a path, it is the same
 * through every bind and in every mount namespace.
 *
 * @param device the superblock's "major:minor"
 */
public record Location(String device, HostPath path) {

  public Location resolve(HostPath relative) {
    return new Location(device, path.resolve(relative));
  }

  public boolean isWithin(Location ancestor) {
    return device.equals(ancestor.device) && path.isWithin(ancestor.path);
  }

  // Written out: these are the hottest calls of a survey, and the quick compiler inlines no
  // generated ones.
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Location that && path.equals(that.path) && device.equals(that.device);
  }

  @Override
  public int hashCode() {
    return 31 * device.hashCode() + path.hashCode();
  }
}

package io.sandsweep.linux;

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
}

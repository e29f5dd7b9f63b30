package io.sandsweep.linux.mount;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.Libc;
import io.sandsweep.linux.sys.Sys;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * An attached loop device. Only the path of its backing file tells whose it is: every bind of one
 * block device has the same inode.
 */
public record LoopDevice(HostPath name, HostPath backingFile) {
  private static final HostPath BLOCK = HostPath.of("/sys/block");
  private static final long LOOP_CLR_FD = 0x4C01;
  private static final int MAX_PATH_BYTES = 8192;

  /** Reads sysfs alone, so no dead filesystem can block it. */
  public static List<LoopDevice> attached() throws SystemCallException {
    var found = new ArrayList<LoopDevice>();
    try (Directory devices = Directory.at(BLOCK)) {
      for (Directory.Entry device : devices.list()) {
        if (device.name().toString().startsWith("loop")) {
          read(device.name()).ifPresent(found::add);
        }
      }
    }
    return found;
  }

  private static Optional<LoopDevice> read(HostPath name) throws SystemCallException {
    try {
      byte[] line = Fd.readFile(BLOCK.resolve(name).resolve("loop/backing_file"), MAX_PATH_BYTES);
      return line.length < 2
          ? Optional.empty()
          : Optional.of(new LoopDevice(name, HostPath.of(Arrays.copyOf(line, line.length - 1))));
    } catch (SystemCallException failure) {
      if (failure.is(Errno.ENOENT, Errno.ENODEV)) {
        return Optional.empty();
      }
      throw failure;
    }
  }

  public HostPath node() {
    return HostPath.of("/dev").resolve(name);
  }

  /** EBUSY while it is mounted or open, and EAGAIN if its number now has another file. */
  public void detach() throws SystemCallException {
    // While it is open, the number cannot pass to anyone else.
    try (Fd device = Fd.open(node(), Sys.O_RDONLY | Sys.O_EXCL)) {
      if (!isAttached()) {
        throw new SystemCallException("find the expected file behind", node(), Errno.EAGAIN);
      }
      Sys.check(Libc.INSTANCE.ioctl(device.number(), LOOP_CLR_FD, 0), "detach", node());
    }
    // The kernel only notes the wish, and detaches it at the last close.
    if (isAttached()) {
      throw new SystemCallException("detach", node(), Errno.EBUSY);
    }
  }

  private boolean isAttached() throws SystemCallException {
    return read(name).filter(this::equals).isPresent();
  }
}

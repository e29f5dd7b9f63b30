package io.sandsweep.e2e.node;

import static io.sandsweep.e2e.node.Host.quote;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A loop device of the test's own. Loop devices belong to no namespace, so each is added under a
 * new, high number, and is removed when the node is closed.
 */
public record Loop(NodePath device) {
  private static final String CONTROL =
      "python3 -I -S -c \"import fcntl; fcntl.ioctl(open('/dev/loop-control'), %d, %d)\"";
  private static final int LOOP_CTL_ADD = 0x4C80;
  private static final int LOOP_CTL_REMOVE = 0x4C81;

  public static Loop attach(NodePath backingFile) {
    Needs.root("to add a loop device");
    Needs.that(Files.isWritable(Path.of("/dev/loop-control")), "/dev/loop-control");
    Needs.program("python3");
    Needs.program("losetup");
    Host host = backingFile.host();
    int number = ThreadLocalRandom.current().nextInt(100_000, 1_000_000);
    NodePath device = host.path("/dev/loop" + number);
    // This fails if the number is taken, so only a device that it made is ever removed.
    host.sh(CONTROL.formatted(LOOP_CTL_ADD, number));
    // In the background and with retries, since one device can be the backing file of another.
    host.undoWith(
        """
        trap wait EXIT
        (losetup --detach %s 2>/dev/null
         for try in $(seq 50); do %s 2>/dev/null && exit; sleep 0.1; done; %2$s) &\
        """
            .formatted(quote(device), CONTROL.formatted(LOOP_CTL_REMOVE, number)));
    Needs.that(device.exists(), "a /dev in which new devices appear");
    host.exec("losetup", device, backingFile);
    return new Loop(device);
  }

  public boolean isAttached() {
    return Files.exists(Path.of("/sys/block/" + device.path().getFileName() + "/loop"));
  }
}

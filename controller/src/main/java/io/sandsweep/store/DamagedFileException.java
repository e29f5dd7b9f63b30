package io.sandsweep.store;

import io.sandsweep.util.HostPath;
import java.io.IOException;

/** A file that protects something has lost an entry, so nothing is known to be unprotected. */
public final class DamagedFileException extends IOException {
  DamagedFileException(HostPath file) {
    super(
        file
            + " is damaged, and what it has lost may protect any sandbox. Repair the file, or remove it to give up its entries");
  }
}

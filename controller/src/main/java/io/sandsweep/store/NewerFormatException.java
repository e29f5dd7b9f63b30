package io.sandsweep.store;

import io.sandsweep.util.HostPath;
import java.io.IOException;

/** A later release wrote this file, so this one must neither trust nor change it. */
public final class NewerFormatException extends IOException {
  NewerFormatException(HostPath file, int found, int supported) {
    super(file + " has format version " + found + ", and this release knows only " + supported);
  }
}

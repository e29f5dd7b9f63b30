package io.sandsweep.model;

/**
 * A volume by its name in the sandbox, and by its name in the storage system where that is known.
 *
 * @param driver empty if unknown
 * @param handle empty if unknown
 */
public record Volume(String name, String driver, String handle) {
  public static Volume named(String name) {
    return new Volume(name, "", "");
  }
}

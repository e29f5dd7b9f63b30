package io.sandsweep.model;

/** {@code origin} is the device that it was mounted from, and never holds a secret. */
public record Filesystem(String type, String origin) {}

package io.sandsweep.model;

/**
 * What {@code keep} answers. {@code callInFlight}: a call that began before it was kept has not
 * returned.
 */
public record KeepResult(int version, String id, String name, boolean kept, boolean callInFlight) {}

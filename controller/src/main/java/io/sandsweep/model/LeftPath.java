package io.sandsweep.model;

/** A file that a command could not copy or remove. */
public record LeftPath(String path, String reason) {}

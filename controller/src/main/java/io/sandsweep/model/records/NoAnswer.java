package io.sandsweep.model.records;

/** A node that a cluster's report leaves out, and why. */
public record NoAnswer(String node, String reason) {}

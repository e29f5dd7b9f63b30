package io.sandsweep.model;

/** A node that gave no answer. Every document of the plugin lists these as {@code unanswered}. */
public record Unanswered(String node, String reason) {}

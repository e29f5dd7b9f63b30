package io.sandsweep.sandbox;

/** Something that has happened, told once. */
public record Notice(Reason reason, Subject subject, String message) {}

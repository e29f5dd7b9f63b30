package io.sandsweep.sandbox.status;

import io.sandsweep.model.Reason;
import io.sandsweep.model.Subject;

/** Something that has happened, told once. */
public record Notice(Reason reason, Subject subject, String message) {}

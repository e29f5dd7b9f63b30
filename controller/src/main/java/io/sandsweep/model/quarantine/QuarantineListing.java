package io.sandsweep.model.quarantine;

import java.util.List;

/** One node's entries, oldest first. */
public record QuarantineListing(int version, List<QuarantineEntry> entries) {}

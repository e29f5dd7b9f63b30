package io.sandsweep.model.quarantine;

import io.sandsweep.model.LeftPath;
import java.util.List;

/** {@code purged} names the entries that are wholly gone. */
public record PurgeResult(int version, List<String> purged, List<LeftPath> left) {}

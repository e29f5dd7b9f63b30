package io.sandsweep.sandbox;

import io.sandsweep.model.Volume;
import java.util.List;
import java.util.Set;

/**
 * What the orchestrator's answer makes worth a closer look on the node.
 *
 * @param ending the ids of the sandboxes that are over, and still listed
 * @param attached the volumes that the orchestrator will not let go to another node
 */
public record Concerns(Set<String> ending, List<Volume> attached) {}

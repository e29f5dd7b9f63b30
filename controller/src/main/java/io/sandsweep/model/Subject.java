package io.sandsweep.model;

/**
 * The sandbox that a report is about.
 *
 * @param name for a pod, "namespace/name"; the id if no name is known
 * @param listed whether the orchestrator still has an object for it, whose uid is {@code id}
 */
public record Subject(String id, String name, boolean listed) {}

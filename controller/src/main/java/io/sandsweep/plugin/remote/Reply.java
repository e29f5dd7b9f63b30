package io.sandsweep.plugin.remote;

/**
 * What one node's command printed with {@code -o json}. Its text is the node's, so print it only
 * through {@code Output} or {@code Table}.
 *
 * @param node as the API names it, whatever the document says
 */
public record Reply<T>(String node, int exitCode, T document) {}

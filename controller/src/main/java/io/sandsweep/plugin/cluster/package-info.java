/** Reads nodes, agents, events and workloads from the API. */
@NullMarked
package io.sandsweep.plugin.cluster;

import org.jspecify.annotations.NullMarked;

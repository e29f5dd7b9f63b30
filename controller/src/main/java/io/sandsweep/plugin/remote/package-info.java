/** Runs node commands in the cluster's agents. */
@NullMarked
package io.sandsweep.plugin.remote;

import org.jspecify.annotations.NullMarked;

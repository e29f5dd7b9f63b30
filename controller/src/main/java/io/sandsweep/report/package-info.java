/** Metrics, the log and the HTTP endpoints. */
@NullMarked
package io.sandsweep.report;

import org.jspecify.annotations.NullMarked;

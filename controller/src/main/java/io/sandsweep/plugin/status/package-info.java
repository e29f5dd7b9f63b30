/** {@code kubectl sandsweep status}: what is stuck across a cluster. */
@NullMarked
package io.sandsweep.plugin.status;

import org.jspecify.annotations.NullMarked;

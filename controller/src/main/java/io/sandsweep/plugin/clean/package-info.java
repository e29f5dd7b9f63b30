/** {@code kubectl sandsweep clean}: finishes one pod's teardown, and sees the pod go. */
@NullMarked
package io.sandsweep.plugin.clean;

import org.jspecify.annotations.NullMarked;

/** {@code kubectl sandsweep quarantine}: the files that were moved out of pods. */
@NullMarked
package io.sandsweep.plugin.quarantine;

import org.jspecify.annotations.NullMarked;

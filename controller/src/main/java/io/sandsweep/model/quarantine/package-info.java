/** What the {@code quarantine} commands answer. */
@NullMarked
package io.sandsweep.model.quarantine;

import org.jspecify.annotations.NullMarked;

/** What {@code bundle} sends to a vendor. */
@NullMarked
package io.sandsweep.model.bundle;

import org.jspecify.annotations.NullMarked;

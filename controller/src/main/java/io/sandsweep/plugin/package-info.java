/** The commands of {@code kubectl sandsweep}. They run on an operator's own machine. */
@NullMarked
package io.sandsweep.plugin;

import org.jspecify.annotations.NullMarked;

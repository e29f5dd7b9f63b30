/** Commands, configuration and wiring. */
@NullMarked
package io.sandsweep.cli;

import org.jspecify.annotations.NullMarked;

/** How every command prints, and how it exits. */
@NullMarked
package io.sandsweep.util.console;

import org.jspecify.annotations.NullMarked;

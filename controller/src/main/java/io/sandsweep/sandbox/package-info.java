/** The vocabulary that orchestrators, the reconciler and reporters share. */
@NullMarked
package io.sandsweep.sandbox;

import org.jspecify.annotations.NullMarked;

/**
 * {@code kubectl sandsweep why}: follows a pod or a claim to the node, and says what to do next.
 */
@NullMarked
package io.sandsweep.plugin.why;

import org.jspecify.annotations.NullMarked;

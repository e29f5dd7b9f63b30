/** Survey, plan, teardown and the queue between them. */
@NullMarked
package io.sandsweep.reconcile;

import org.jspecify.annotations.NullMarked;

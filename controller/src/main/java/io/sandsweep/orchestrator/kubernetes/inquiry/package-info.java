/** Asks the API about pods that are in trouble. A healthy node makes none of these requests. */
@NullMarked
package io.sandsweep.orchestrator.kubernetes.inquiry;

import org.jspecify.annotations.NullMarked;

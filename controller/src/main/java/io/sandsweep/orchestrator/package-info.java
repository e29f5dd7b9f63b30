@NullMarked
package io.sandsweep.orchestrator;

import org.jspecify.annotations.NullMarked;

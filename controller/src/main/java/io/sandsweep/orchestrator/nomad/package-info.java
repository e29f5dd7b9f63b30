@NullMarked
package io.sandsweep.orchestrator.nomad;

import org.jspecify.annotations.NullMarked;

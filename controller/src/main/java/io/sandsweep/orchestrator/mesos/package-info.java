@NullMarked
package io.sandsweep.orchestrator.mesos;

import org.jspecify.annotations.NullMarked;

/** Pods as sandboxes, and Events as reports. Nothing else imports fabric8. */
@NullMarked
package io.sandsweep.orchestrator.kubernetes;

import org.jspecify.annotations.NullMarked;

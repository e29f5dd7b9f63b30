/**
 * Makes the requests to the Kubernetes API through kubectl, so that they go wherever its own would.
 */
@NullMarked
package io.sandsweep.plugin.api;

import org.jspecify.annotations.NullMarked;

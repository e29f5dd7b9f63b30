package io.sandsweep.reconcile.state;

import io.sandsweep.sandbox.desired.Desired;

/**
 * What the orchestrator wants, as far as sandsweep has heard.
 *
 * @param readBegan the {@link Now#sequence} at which its last fresh read began
 * @param readNanos the {@link Now#nanos} of the same moment
 * @param watched whether an unbroken watch has kept it up to date since
 */
public record DesiredView(Desired.Known known, long readBegan, long readNanos, boolean watched) {}

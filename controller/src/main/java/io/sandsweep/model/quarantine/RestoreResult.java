package io.sandsweep.model.quarantine;

import io.sandsweep.model.LeftPath;
import java.util.List;

/** {@code restored} is how many files were copied. */
public record RestoreResult(int version, long restored, List<LeftPath> left) {}

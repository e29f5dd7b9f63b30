/** What {@code doctor} answers. */
@NullMarked
package io.sandsweep.model.doctor;

import org.jspecify.annotations.NullMarked;

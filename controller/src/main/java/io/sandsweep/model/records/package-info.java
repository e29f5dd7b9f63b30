/** What {@code plan} and {@code holders} are asked, and what they answer. */
@NullMarked
package io.sandsweep.model.records;

import org.jspecify.annotations.NullMarked;

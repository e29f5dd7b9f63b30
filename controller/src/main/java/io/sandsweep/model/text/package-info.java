/** Puts the model into sentences, for a given reader. Nothing reads a sentence back. */
@NullMarked
package io.sandsweep.model.text;

import org.jspecify.annotations.NullMarked;

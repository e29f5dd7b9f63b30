/** Shows each document to people, alike on a node and in the plugin. */
@NullMarked
package io.sandsweep.model.print;

import org.jspecify.annotations.NullMarked;

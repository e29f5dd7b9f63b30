/** What survives a restart: the journal, remembered facts and the quarantine. */
@NullMarked
package io.sandsweep.store;

import org.jspecify.annotations.NullMarked;

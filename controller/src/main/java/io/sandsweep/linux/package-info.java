/** The kernel: system calls, the mount table, cgroups, holders and the mount-safe tree walk. */
@NullMarked
package io.sandsweep.linux;

import org.jspecify.annotations.NullMarked;

package io.sandsweep.model;

/**
 * The first of some holders, for a status or a line of the log. It stays equal while a process
 * moves from one file to the next.
 *
 * @param pid 0 if the holder is not a process
 * @param name the process's command, or else the path of the holder
 */
public record FirstHolder(int pid, String name, boolean hasOthers) {}

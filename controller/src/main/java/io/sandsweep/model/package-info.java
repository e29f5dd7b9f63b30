/**
 * What sandsweep has to say, as data: findings, their causes and remedies, and JSON documents. No
 * I/O.
 */
@NullMarked
package io.sandsweep.model;

import org.jspecify.annotations.NullMarked;

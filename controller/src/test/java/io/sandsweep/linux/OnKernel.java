package io.sandsweep.linux;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Each test of the class gets a {@link Scratch}, and so a JVM of its own. That is slow, so {@code
 * make test-quick} leaves these out.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Tag("kernel")
@ExtendWith(Scratch.OwnNamespaces.class)
public @interface OnKernel {}

package io.sandsweep.model;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Says of a {@link Cause} how it is reported, and which other causes it goes before. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
public @interface Rank {
  Reason reason();

  Stage stage();

  Certainty certainty() default Certainty.SEEN;
}

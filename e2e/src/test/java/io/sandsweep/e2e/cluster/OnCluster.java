package io.sandsweep.e2e.cluster;

import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * These tests share one cluster with all others of that kind, and may ask for the {@link Cluster}
 * and for a {@link Tenant} as parameters. For a nested class, the outermost annotation counts.
 */
@Tag("cluster")
@ExtendWith(ClusterExtension.class)
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@interface OnCluster {
  Class<? extends ClusterNode> value() default LocalNode.class;
}

package io.sandsweep.e2e.cluster;

import java.util.Locale;
import java.util.Set;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.platform.commons.support.ReflectionSupport;

/** Starts a cluster for the first test that needs it, and checks each test's tenant afterwards. */
final class ClusterExtension implements BeforeEachCallback, ParameterResolver, AfterEachCallback {
  private static final ExtensionContext.Namespace STORE =
      ExtensionContext.Namespace.create(ClusterExtension.class);

  /** Here, a machine that lacks something skips the test. In a parameter's resolver, it fails. */
  @Override
  public void beforeEach(ExtensionContext context) {
    cluster(context);
  }

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    return Set.of(Cluster.class, Tenant.class).contains(parameter.getParameter().getType());
  }

  @Override
  public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
    if (parameter.getParameter().getType() == Cluster.class) {
      return cluster(context);
    }
    String method = context.getRequiredTestMethod().getName().toLowerCase(Locale.ROOT);
    String purpose = method.substring(0, Math.min(24, method.length()));
    return context
        .getStore(STORE)
        .getOrComputeIfAbsent(context.getUniqueId(), id -> cluster(context).tenant(purpose));
  }

  @Override
  public void afterEach(ExtensionContext context) {
    try (Tenant tenant = context.getStore(STORE).remove(context.getUniqueId(), Tenant.class)) {
      if (tenant == null) {
        return;
      }
      String log = "--- the agent's log\n" + cluster(context).agent().log(tenant.namespace());
      context.getExecutionException().ifPresent(e -> e.addSuppressed(new AssertionError(log)));
      tenant.assertNothingLost();
    }
  }

  /** JUnit closes what is in the root's store after the last test. */
  private static Cluster cluster(ExtensionContext context) {
    Class<?> outermost = context.getRequiredTestClass().getNestHost();
    Class<? extends ClusterNode> kind = outermost.getAnnotation(OnCluster.class).value();
    return context
        .getRoot()
        .getStore(STORE)
        .getOrComputeIfAbsent(kind, ClusterExtension::start, Cluster.class);
  }

  private static Cluster start(Class<? extends ClusterNode> kind) {
    var cluster = new Cluster(ReflectionSupport.newInstance(kind));
    try {
      cluster.awaitReady().agent().install();
      return cluster;
    } catch (RuntimeException | AssertionError e) {
      cluster.close();
      throw e;
    }
  }
}

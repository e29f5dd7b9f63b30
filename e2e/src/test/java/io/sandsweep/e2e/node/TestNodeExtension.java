package io.sandsweep.e2e.node;

import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/** Gives each test that asks for it a {@link TestNode} of its own, and checks it afterwards. */
public final class TestNodeExtension implements ParameterResolver, AfterEachCallback {
  private static final ExtensionContext.Namespace NODES =
      ExtensionContext.Namespace.create(TestNode.class);

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    return parameter.getParameter().getType() == TestNode.class;
  }

  @Override
  public TestNode resolveParameter(ParameterContext parameter, ExtensionContext context) {
    return context
        .getStore(NODES)
        .getOrComputeIfAbsent(context.getUniqueId(), id -> new TestNode(), TestNode.class);
  }

  @Override
  public void afterEach(ExtensionContext context) {
    try (TestNode node = context.getStore(NODES).remove(context.getUniqueId(), TestNode.class)) {
      if (node == null) {
        return;
      }
      String logs = node.controllerLogs();
      if (!logs.isEmpty()) {
        context.getExecutionException().ifPresent(e -> e.addSuppressed(new AssertionError(logs)));
      }
      node.verify();
    }
  }
}

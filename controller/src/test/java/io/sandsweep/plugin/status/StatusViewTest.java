package io.sandsweep.plugin.status;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sandsweep.plugin.cluster.ClusterStatus.Open;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class StatusViewTest {
  private static final Open SUMMARY = open("a", "ManyStuck", null, "");

  @Test
  void aFilterMatchesWholeNamesAndKeepsTheSummaryThatMayHideItsPod() {
    Open wanted = stuck("a", "shop/db", "");
    Open elsewhere = stuck("a", "shop2/db", "");
    Open other = stuck("a", "shop/old-db", "");
    var all = List.of(wanted, elsewhere, other, open("a", "MountStack", null, ""), SUMMARY);

    assertThat(all.stream().filter(StatusFilter.of(null, null)::keeps)).isEqualTo(all);
    assertThat(all.stream().filter(StatusFilter.of("shop", null)::keeps))
        .containsExactly(wanted, other, SUMMARY);
    assertThat(all.stream().filter(StatusFilter.of(null, "db")::keeps))
        .containsExactly(wanted, elsewhere, SUMMARY);
    assertThat(all.stream().filter(StatusFilter.of(null, "shop/db")::keeps))
        .containsExactly(wanted, SUMMARY);
    assertThatThrownBy(() -> StatusFilter.of("mail", "shop/db"))
        .hasMessageContaining("not in the namespace mail");
    assertThatThrownBy(() -> StatusFilter.of(null, "a/b/c")).hasMessageContaining("NAMESPACE/NAME");
  }

  @Test
  void findingsShareAHolderOnlyIfItIsOneProcessOnOneNode() {
    var groups =
        HolderGroup.of(
            List.of(
                stuck("a", "s/1", "beat (pid 7, pod logs/x)"),
                stuck("a", "s/2", "beat (pid 8, pod logs/x)"),
                stuck("b", "s/3", "beat (pid 7, pod logs/x)"),
                stuck("a", "s/4", ""),
                stuck("a", "s/5", ""),
                stuck("a", "s/6", "beat (pid 7, pod logs/x)")));

    assertThat(groups)
        .extracting(group -> String.join(" ", group.sandboxes()))
        .containsExactly("s/1 s/6", "s/2", "s/3", "s/4", "s/5");
  }

  private static Open stuck(String node, String pod, String holder) {
    return open(node, "UnmountStuck", pod, holder);
  }

  private static Open open(String node, String reason, String pod, String holder) {
    return new Open(node, reason, "", pod, 1, Instant.EPOCH, true, "", holder, "", "", "", null);
  }
}

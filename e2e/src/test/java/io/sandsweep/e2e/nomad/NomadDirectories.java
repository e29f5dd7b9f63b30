package io.sandsweep.e2e.nomad;

import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.TestNode;
import java.util.UUID;

/** A Nomad client's directories on a test node, and the options that lead there. */
final class NomadDirectories {
  private final TestNode node;

  NomadDirectories(TestNode node) {
    this.node = node;
    node.option("orchestrator", "nomad")
        .option("nomad-data-dir", data())
        .option("nomad-netns-dir", namespaces().mkdirs());
    data().resolve("alloc").mkdirs();
  }

  NodePath data() {
    return node.path("nomad/data");
  }

  NodePath namespaces() {
    return node.path("netns");
  }

  NodePath of(String id) {
    return data().resolve("alloc/" + id);
  }

  /** An allocation with one task, {@code web}, whose secrets are mounted. Returns its id. */
  String plant() {
    String id = UUID.randomUUID().toString();
    // Made aside, so that a running controller never sees half of it.
    NodePath draft = node.path("drafts/" + id);
    draft.resolve("alloc/data").mkdirs();
    draft.resolve("alloc/logs/web.stdout.0").write("started\n");
    draft.resolve("hosts").write("127.0.0.1 localhost\n");
    draft.resolve("web/local").mkdirs();
    draft.resolve("web/secrets").mountTmpfs("1m").resolve("token").write("s3cret");
    node.host().exec("mv", draft, of(id));
    return id;
  }

  /** An allocation that the real agent does not know, with its secrets mounted as it would. */
  String plantAs(RealNomad agent) {
    String id = UUID.randomUUID().toString();
    agent.sh(
        """
        mkdir -p "$1/alloc/logs" "$1/web/secrets"; mount -t tmpfs tmpfs "$1/web/secrets"; mv "$1" "$2"
        mount -t tmpfs tmpfs "$3" # A change to the mount table makes a controller look.
        """,
        data().resolve("draft"),
        of(id),
        node.path("any-mount").mkdirs());
    return id;
  }

  NodePath secrets(String id) {
    return of(id).resolve("web/secrets");
  }

  NodePath csi(String path) {
    return data().resolve("client/csi/node/ebs/" + path);
  }
}

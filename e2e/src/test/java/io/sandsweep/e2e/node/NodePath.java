package io.sandsweep.e2e.node;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;

/** A path as the test's node sees it, mounts and all. It prints as the product would name it. */
public record NodePath(Host host, Path path) {
  public NodePath resolve(String other) {
    return new NodePath(host, path.resolve(other));
  }

  public NodePath parent() {
    return new NodePath(host, path.getParent());
  }

  /** The same file, for use with {@link Files} from this JVM. */
  public Path view() {
    return host.view(path);
  }

  /** Unlike {@link Files#exists}, this does not take an error for absence. */
  public boolean exists() {
    return Io.get(
        () -> {
          try {
            Files.readAttributes(view(), BasicFileAttributes.class, NOFOLLOW_LINKS);
            return true;
          } catch (NoSuchFileException e) {
            return false;
          }
        });
  }

  public boolean isMounted() {
    return host.mountPoints().contains(toString());
  }

  public String read() {
    return Io.get(() -> Files.readString(view()));
  }

  public List<String> list() {
    return Io.get(
        () -> {
          try (var children = Files.list(view())) {
            return children.map(child -> child.getFileName().toString()).sorted().toList();
          }
        });
  }

  public NodePath mkdirs() {
    // Files.createDirectories would resolve /proc/PID/root to this JVM's own root.
    if (!exists()) {
      parent().mkdirs();
      Io.run(() -> Files.createDirectory(view()));
    }
    return this;
  }

  public NodePath write(String content) {
    parent().mkdirs();
    Io.run(() -> Files.writeString(view(), content));
    return this;
  }

  public NodePath symlinkTo(NodePath target) {
    parent().mkdirs();
    Io.run(() -> Files.createSymbolicLink(view(), target.path));
    return this;
  }

  /** Binds a directory or a file here, making the mount point first. */
  public NodePath bind(NodePath source) {
    if (Files.isDirectory(source.view())) {
      mkdirs();
    } else if (!exists()) {
      write("");
    }
    host.exec("mount", "--bind", source, this);
    return this;
  }

  public NodePath bindRecursively(NodePath source) {
    host.exec("mount", "--rbind", source, mkdirs());
    return this;
  }

  public NodePath mountTmpfs(String size) {
    host.exec("mount", "-t", "tmpfs", "-o", "size=" + size, "tmpfs", mkdirs());
    return this;
  }

  public NodePath makeReadOnly() {
    host.exec("mount", "-o", "remount,bind,ro", bind(this));
    return this;
  }

  public void unmount() {
    host.exec("umount", this);
  }

  @Override
  public String toString() {
    return path.toString();
  }
}

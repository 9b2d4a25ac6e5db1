package kube;

import api.Resource;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the bytes that one watch caches. An object that does not fit is kept as its identity
 * alone: it still exists, so its grant stays, but decoding it fails. Confined to one context.
 */
final class Allowance implements Keying {
  private static final int OBJECT_BYTES = 256 << 10;
  private static final long WORKSPACE_BYTES = 32 << 20;

  private final Keying keying;
  private final boolean exempt;
  private final boolean ownKind;
  private final Map<String, Long> used = new HashMap<>();

  /** The kind is named as {@code plural.group}. Only tenants' objects are limited. */
  Allowance(Keying keying, String kind) {
    this.keying = keying;
    // Of kcp's own objects, which say what workspaces there are, no content is cached.
    exempt = keying.equals(VERBATIM) || kind.endsWith(".kcp.io");
    ownKind = kind.endsWith(Resource.GROUP);
  }

  @Override
  public Key keyOf(String cluster, String namespace, String name) {
    return keying.keyOf(cluster, namespace, name);
  }

  /** Counts an object, and returns what to cache of it. */
  Stored admit(Stored object) {
    String workspace = object.key().workspace();
    if (exempt || workspace.isEmpty()) {
      return object;
    } else if (ownKind && object.size() > OBJECT_BYTES) {
      return object.withheld("it is larger than 256 KiB");
    } else if (used.getOrDefault(workspace, 0L) + object.size() > WORKSPACE_BYTES) {
      return object.withheld("its workspace has more than 32 MiB of this kind");
    }
    used.merge(workspace, (long) object.size(), Long::sum);
    return object;
  }

  /** Takes back what {@link #admit} returned, if there was anything. */
  void release(@Nullable Stored object) {
    if (object != null) {
      used.computeIfPresent(
          object.key().workspace(),
          (workspace, bytes) -> bytes == object.size() ? null : bytes - object.size());
    }
  }
}

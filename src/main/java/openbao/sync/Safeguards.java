package openbao.sync;

import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import openbao.files.AuditLog;
import openbao.files.ServerFiles;
import openbao.spec.Declarations;
import openbao.spec.Item;
import openbao.spec.Mount;
import util.Unis;

/**
 * The part of a {@link Sync} that every server gets, whatever its spec: Tenure's own login, the
 * rate limits, the audit log, and an end to the wrapped replies that anyone can have it store.
 */
record Safeguards(Sync sync) {
  private static final String QUOTAS = "sys/quotas/rate-limit/";
  private static final String LEASES = "sys/leases/lookup/";

  /** The mounts that answer a guest or someone without a token, and so wrap for them too. */
  private static final Set<String> OPEN_TYPES =
      Set.of("system", "identity", "cubbyhole", Mount.PKI, Mount.CERT, "jwt", "approle");

  /** Below those, where leases are made only for someone whom a policy or a login role admits. */
  private static final Pattern ADMITTED =
      Pattern.compile("(?!auth/guest/).*/(login|role|issue|sign|sign-verbatim|wrap|rewrap)/");

  /** Folders that hold both sorts. */
  private static final Pattern MIXED = Pattern.compile("sys/wrapping/|[^/]+/issuer/([^/]+/)?");

  List<Item> items(boolean hasGuests) {
    int rate = sync.session.client().settings().limits().requestsPerSecond();
    List<Item> items = new ArrayList<>();
    items.add(Declarations.CORE_ROLE.trusting(Item.FILES + ServerFiles.AUTHORITY));
    items.add(Declarations.corePolicy(sync.isOpenBao()));
    items.add(Item.of(QUOTAS + "socialweb-all", Map.of("rate", rate)));
    if (hasGuests) {
      String guests = GuestSync.MOUNT.at();
      items.add(
          Item.of(
              QUOTAS + "socialweb-guests",
              Map.of("path", guests + "/", "rate", rate / 10),
              guests));
    }
    return items;
  }

  Uni<SyncResult> apply() {
    return sync.once("sys/audit", true, this::ensureAudit)
        .chain(() -> sync.once(LEASES, true, () -> sweep("").replaceWith(SyncResult.IN_PLACE)));
  }

  /** OpenBao takes its audit device from the config file, and Vault only from here. */
  private Uni<SyncResult> ensureAudit() {
    if (sync.isOpenBao()) {
      return SyncResult.NOTHING_TO_DO;
    }
    Map<String, Object> device =
        Map.of("type", "file", "options", Map.of("file_path", AuditLog.FILE));
    return sync.session
        .get("sys/audit")
        .chain(
            devices ->
                devices.has(AuditLog.DEVICE + "/")
                    ? SyncResult.NOTHING_TO_DO
                    : sync.write("sys/audit/" + AuditLog.DEVICE, device));
  }

  /** No policy can forbid wrapping or bound its life, so what was wrapped there is revoked. */
  private Uni<Void> sweep(String folder) {
    return sync.session
        .list(LEASES + folder)
        .chain(
            names ->
                Unis.each(
                    names,
                    name -> Unis.when(name.matches("[\\w.-]+/"), () -> visit(folder, name))));
  }

  private Uni<?> visit(String folder, String name) {
    String path = folder + name;
    String trimmed = path.substring(0, path.length() - 1);
    if (folder.isEmpty() || folder.equals(Mount.AUTH)) {
      String type = sync.typeAt(trimmed);
      return Unis.when(path.equals(Mount.AUTH) || OPEN_TYPES.contains(type), () -> sweep(path));
    } else if (MIXED.matcher(path).matches()) {
      return sweep(path);
    }
    return Unis.when(
        !ADMITTED.matcher(path).matches(),
        () -> sync.session.write("sys/leases/revoke-prefix/" + trimmed, Map.of("sync", false)));
  }
}

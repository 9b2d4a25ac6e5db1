package openbao.sync;

import io.smallrye.mutiny.Uni;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import openbao.spec.Item;
import openbao.spec.Mount;
import util.Json;
import util.Unis;

/** The part of a {@link Sync} that removes what Tenure owns and no longer wants, but no data. */
record Pruner(Sync sync) {
  /** What an owned path is, in the order of removal. */
  private enum Sort {
    TOKEN_ROLE(GuestSync.ROLES + ".+"),
    LOGIN_ROLE("auth/[^/]+/(certs|role)/[^/]+"),
    PKI_ROLE("[^/]+/roles/[^/]+"),
    AUTO_TIDY("[^/]+/config/auto-tidy"),
    ENTITY(GuestSync.ENTITIES + ".+"),
    POLICY(Item.POLICIES + ".+"),
    FOLDER(Item.FILES + "(clients|guests)/[a-z0-9][^/]*"),
    AUTH_MOUNT("sys/auth/.+"),
    SECRET_MOUNT("sys/mounts/.+"),
    /** Configs and signing keys, which stay. */
    OTHER(".*");

    private final Pattern form;

    Sort(String form) {
      this.form = Pattern.compile(form);
    }

    static Sort of(String path) {
      return Stream.of(values())
          .filter(sort -> sort.form.matcher(path).matches())
          .findFirst()
          .orElse(OTHER);
    }
  }

  /**
   * One guest's objects go in order and stop at a failure: while its cert role exists, a login
   * after the entity's removal would make a new entity.
   */
  Uni<Void> removeAllBut(Predicate<String> keeps) {
    Map<String, List<String>> chains =
        sync.owned.keySet().stream()
            .filter(keeps.negate())
            .sorted(Comparator.comparing(Sort::of))
            .collect(
                Collectors.groupingBy(
                    path -> GuestSync.covers(path) ? lastSegment(path) : path,
                    LinkedHashMap::new,
                    Collectors.toList()));
    return Unis.each(chains.values(), chain -> sync.attempt(() -> removeInOrder(chain)));
  }

  private Uni<SyncResult> removeInOrder(List<String> paths) {
    return Unis.each(paths, this::remove).replaceWith(SyncResult.IN_PLACE);
  }

  private Uni<SyncResult> remove(String path) {
    // In a mount that is not pki, the same path could name a stored secret.
    boolean inPki = typeAt(path.substring(0, path.indexOf('/'))).equals(Mount.PKI);
    return switch (Sort.of(path)) {
      case TOKEN_ROLE, LOGIN_ROLE, ENTITY, POLICY -> delete(path);
      case PKI_ROLE -> inPki ? delete(path) : forget(path);
      case AUTO_TIDY ->
          inPki
              ? sync.write(path, Map.of("enabled", false)).call(() -> forget(path))
              : forget(path);
      case FOLDER ->
          sync.files.remove(path.substring(Item.FILES.length())).chain(() -> forget(path));
      case AUTH_MOUNT -> removeIfEmpty(path, Mount.AUTH + lastSegment(path));
      case SECRET_MOUNT ->
          typeAt(lastSegment(path)).isEmpty() ? forget(path) : keep(lastSegment(path));
      case OTHER -> forget(path);
    };
  }

  private Uni<SyncResult> removeIfEmpty(String path, String at) {
    if (typeAt(at).isEmpty()) {
      return forget(path);
    }
    return sync.session
        .list(at + (typeAt(at).equals(Mount.CERT) ? "/certs" : "/role"))
        .chain(roles -> roles.isEmpty() ? delete(path) : keep(at));
  }

  private Uni<SyncResult> delete(String path) {
    return sync.session
        .delete(path)
        .invoke(() -> sync.report.changed("removed " + path))
        .chain(() -> forget(path));
  }

  private Uni<SyncResult> forget(String path) {
    sync.owned.remove(path);
    return SyncResult.NOTHING_TO_DO;
  }

  private Uni<SyncResult> keep(String at) {
    sync.report.warnings.add("mount " + at + ": undeclared, kept");
    return SyncResult.NOTHING_TO_DO;
  }

  private String typeAt(String at) {
    return Mount.typeOf(sync.listed.getOrDefault(at, Json.object()));
  }

  private static String lastSegment(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }
}

package openbao.sync;

import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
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
import util.Unis;

/** The part of a {@link Sync} that removes what Tenure owns and no longer wants, but no data. */
record Pruner(Sync sync, Predicate<String> keeps) {

  /** What an owned path is, in the order of removal. */
  private enum Sort {
    TOKEN_ROLE(GuestSync.ROLES + ".+"),
    LOGIN_ROLE("auth/[^/]+/(certs|role)/[^/]+"),
    ENTITY(GuestSync.ENTITIES + ".+"),
    POLICY(Item.POLICIES + ".+"),
    /** The last that gives access, and that can be removed without the list of mounts. */
    FOLDER(Item.FILES + "(clients|guests)/[a-z0-9][^/]*"),
    PKI_ROLE("[^/]+/roles/[^/]+"),
    AUTO_TIDY("[^/]+/config/auto-tidy"),
    AUTH_MOUNT("sys/auth/.+"),
    SECRET_MOUNT("sys/mounts/.+"),
    /** Configs, quotas and CRLs, which stay. */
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
  Uni<Void> removeAccess() {
    Map<String, List<String>> chains =
        unwanted(sort -> sort.compareTo(Sort.FOLDER) <= 0)
            .collect(
                Collectors.groupingBy(
                    path -> GuestSync.covers(path) ? lastSegment(path) : path,
                    LinkedHashMap::new,
                    Collectors.toList()));
    return Unis.each(
        chains.values(),
        chain ->
            sync.attempt(() -> Unis.each(chain, this::remove).replaceWith(SyncResult.IN_PLACE)));
  }

  Uni<Void> removeTheRest() {
    return Unis.each(
        unwanted(sort -> sort.compareTo(Sort.FOLDER) > 0).toList(),
        path -> sync.attempt(() -> remove(path)));
  }

  private Stream<String> unwanted(Predicate<Sort> sorts) {
    return sync.owned.keySet().stream()
        .filter(
            path ->
                !keeps.test(path)
                    && !path.startsWith(Revoker.OUTDATED)
                    && sorts.test(Sort.of(path)))
        .sorted(Comparator.comparing(Sort::of));
  }

  private Uni<SyncResult> remove(String path) {
    // In a mount that is not pki, the same path could name a stored secret.
    boolean inPki = sync.typeAt(path.substring(0, path.indexOf('/'))).equals(Mount.PKI);
    return switch (Sort.of(path)) {
      case TOKEN_ROLE, LOGIN_ROLE, ENTITY, POLICY -> sync.delete(path);
      case PKI_ROLE -> inPki ? sync.delete(path) : forget(path);
      case AUTO_TIDY ->
          inPki
              ? sync.write(path, Map.of("enabled", false)).call(() -> forget(path))
              : forget(path);
      case FOLDER ->
          sync.files.remove(path.substring(Item.FILES.length())).chain(() -> forget(path));
      case AUTH_MOUNT -> removeIfEmpty(path, Mount.AUTH + lastSegment(path));
      case SECRET_MOUNT ->
          sync.typeAt(lastSegment(path)).isEmpty() ? forget(path) : keep(lastSegment(path));
      case OTHER -> forget(path);
    };
  }

  private Uni<SyncResult> removeIfEmpty(String path, String at) {
    List<String> folders =
        switch (sync.typeAt(at)) {
          case "" -> List.of();
          case Mount.CERT -> List.of("/certs");
          case "jwt" -> List.of("/role", "/cel/role");
          default -> List.of("/role");
        };
    List<String> roles = new ArrayList<>();
    return folders.isEmpty()
        ? forget(path)
        : Unis.each(folders, folder -> sync.session.list(at + folder).invoke(roles::addAll))
            .chain(() -> roles.isEmpty() ? sync.delete(path) : keep(at));
  }

  private Uni<SyncResult> forget(String path) {
    sync.owned.remove(path);
    return SyncResult.NOTHING_TO_DO;
  }

  private Uni<SyncResult> keep(String at) {
    sync.report.warnings.add("mount " + at + ": undeclared, kept");
    return SyncResult.NOTHING_TO_DO;
  }

  private static String lastSegment(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }
}

package controllers.openbaoserver;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import kube.ApiException;
import kube.Kind;
import kube.client.Keying;
import kube.workspaces.Kube;
import openbao.files.ServerFiles;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;
import util.Digests;
import util.Json;

/**
 * The servers that were ever initialised, in ConfigMaps of the home namespace. They outlast the
 * state directory, so a server whose data is lost is never taken for a new one.
 */
public record InitRecords(Kube kube) {
  private static final String PREFIX = "tenure-openbao-";
  private static final int CONFLICTS = 8;

  /** The names of all these ConfigMaps. Each maps {@code <home>.<name>} to the workspace's path. */
  public static List<String> names() {
    return IntStream.range(0, 16).mapToObj(digit -> PREFIX + Integer.toHexString(digit)).toList();
  }

  public static String keyOf(ServerFiles files) {
    return files.home() + "." + files.name();
  }

  Uni<Boolean> has(ServerFiles files) {
    String key = keyOf(files);
    return kube.api()
        .get(kube.home(Kind.of(ConfigMap.class)), nameFor(key), Keying.VERBATIM)
        .map(stored -> stored.filter(found -> found.tree().path("data").has(key)).isPresent());
  }

  /** Records a server under its workspace's path or, with null, forgets it. */
  Uni<Void> set(ServerFiles files, @Nullable String path) {
    String key = keyOf(files);
    return kube.editConfigMap(
            nameFor(key),
            stored -> {
              ObjectNode next = stored == null ? Json.object() : stored.deepCopy().asObject();
              ObjectNode data = next.withObjectProperty("data").put("version", "1");
              if (Objects.equals(data.path(key).asString(null), path)) {
                return null;
              }
              data.put(key, path).removeNulls();
              return next;
            })
        .onFailure(failure -> ApiException.hasCode(failure, 409))
        .retry()
        .atMost(CONFLICTS);
  }

  private static String nameFor(String key) {
    return PREFIX + Digests.shortSha256(key).charAt(0);
  }
}

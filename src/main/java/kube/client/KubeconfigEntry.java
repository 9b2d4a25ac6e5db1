package kube.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import tools.jackson.databind.JsonNode;

/**
 * A cluster, a user or a plugin of a kubeconfig. Its errors name the field and never quote it.
 *
 * @param name says which, as in {@code the user "admin"}
 * @param folder that of the file which defines it, where its relative paths start
 */
record KubeconfigEntry(String name, JsonNode fields, Path folder) {
  /** Empty if it is unset. */
  String text(String key) {
    JsonNode value = fields.path(key);
    check(!value.isContainer(), key + " must be text");
    return value.isNull() ? "" : value.asString("");
  }

  boolean has(String key) {
    return fields.path(key).isContainer() ? !fields.path(key).isEmpty() : !text(key).isEmpty();
  }

  /** kubectl reads YAML 1.1, which has more words for true and false. */
  boolean flag(String key) {
    String word = text(key).toLowerCase(Locale.ROOT);
    check(word.matches("true|yes|y|on|false|no|n|off|"), key + " must be true or false");
    return word.matches("true|yes|y|on");
  }

  List<JsonNode> list(String key) {
    check(fields.path(key).isArray() || !has(key), key + " must be a list");
    return fields.path(key).valueStream().toList();
  }

  KubeconfigEntry part(String key) {
    return new KubeconfigEntry(key + " of " + name, fields.path(key), folder);
  }

  /** The file that a field names, as it is now. */
  String file(String key) {
    Path file = folder.resolve(text(key));
    try {
      return new String(Files.readAllBytes(file), UTF_8);
    } catch (IOException e) {
      throw refusal(key + " names " + file + ", which cannot be read");
    }
  }

  /** What a field gives as a file, or its {@code -data} twin in base64; empty if neither is set. */
  String pem(String key) {
    String data = key + "-data";
    check(!has(key) || !has(data), key + " and " + data + " are both set; remove one");
    if (has(key)) {
      String content = file(key);
      check(!content.isBlank(), key + " names an empty file");
      return content;
    }
    try {
      return new String(Base64.getDecoder().decode(text(data).replaceAll("[\r\n]", "")), UTF_8);
    } catch (IllegalArgumentException e) {
      throw refusal(data + " is not base64");
    }
  }

  void check(boolean holds, String problem) {
    if (!holds) {
      throw refusal(problem);
    }
  }

  IllegalArgumentException refusal(String problem) {
    return new IllegalArgumentException("in " + name + ", " + problem);
  }
}

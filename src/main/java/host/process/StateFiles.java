package host.process;

import bus.ProcessGrant;
import bus.ProcessName;
import host.PrivateFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import kube.Json;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The supervisor's part of the state directory. Every call blocks. */
final class StateFiles {
  private static final Logger LOG = LoggerFactory.getLogger(StateFiles.class);
  private static final int VERSION = 1;
  private static final String RECORD = "record.json";

  /**
   * The process directories, sorted by what is in them.
   *
   * @param unreadable the uids whose record is damaged, or from a later version
   * @param unrecorded the uids with no record, for which nothing ever ran
   */
  record Found(List<ProcessRecord> records, Set<String> unreadable, Set<String> unrecorded) {}

  private final Path processes;
  private final Path grants;

  StateFiles(Path stateDirectory) {
    processes = stateDirectory.resolve("hostprocess");
    grants = stateDirectory.resolve("hostprocess-grants");
  }

  Path directory(String uid) {
    return child(processes, uid);
  }

  Found records() throws IOException {
    Found found = new Found(new ArrayList<>(), new HashSet<>(), new HashSet<>());
    for (Path directory : PrivateFiles.list(processes)) {
      String uid = directory.getFileName().toString();
      Path file = directory.resolve(RECORD);
      if (Files.notExists(file)) {
        found.unrecorded.add(uid);
        continue;
      }
      try {
        ProcessRecord record =
            read(file, ProcessRecord.class, "/object/process/name", "/started/program/exec");
        if (!uid.equals(record.object().uid())) {
          throw new IOException("it is another object's");
        }
        found.records.add(record);
      } catch (IOException e) {
        LOG.error("{} is left alone, and its process unsupervised: {}", file, e.getMessage());
        found.unreadable.add(uid);
      }
    }
    return found;
  }

  void write(ProcessRecord record) throws IOException {
    save(directory(record.object().uid()).resolve(RECORD), record);
  }

  List<ProcessGrant> grants() throws IOException {
    List<ProcessGrant> found = new ArrayList<>();
    for (Path file : PrivateFiles.list(grants)) {
      try {
        if (file.toString().endsWith(".json")) {
          found.add(read(file, ProcessGrant.class, "/process/name", "/ownerUid"));
        }
      } catch (IOException e) {
        LOG.error("{} grants nothing: {}", file, e.getMessage());
      }
    }
    return found;
  }

  void write(ProcessGrant grant) throws IOException {
    save(grantFile(grant.process()), grant);
  }

  void deleteGrant(ProcessName process) throws IOException {
    PrivateFiles.delete(grantFile(process));
  }

  /** Neither name can contain an underscore. */
  private Path grantFile(ProcessName process) {
    return child(grants, process.workspace() + "_" + process.name() + ".json");
  }

  private static Path child(Path directory, String name) {
    if (name.isEmpty() || name.startsWith(".") || name.contains("/")) {
      throw new IllegalArgumentException("\"" + name + "\" cannot name a file");
    }
    return directory.resolve(name);
  }

  private static void save(Path file, Record content) throws IOException {
    ObjectNode json = Json.object().put("version", VERSION).setAll((ObjectNode) Json.tree(content));
    PrivateFiles.write(file, Json.bytes(json));
  }

  private static <T> T read(Path file, Class<T> type, String... required) throws IOException {
    try {
      JsonNode json = Json.MAPPER.readTree(Files.readAllBytes(file));
      if (json.path("version").asInt(0) != VERSION) {
        throw new IOException("this Tenure reads only version " + VERSION);
      } else if (!Stream.of(required).allMatch(field -> json.at(field).isString())) {
        throw new IOException("it is incomplete");
      }
      return Json.MAPPER.treeToValue(json, type);
    } catch (JacksonException e) {
      // The parser's message may quote the file, which holds the process's environment.
      throw new IOException("it is malformed", e);
    }
  }
}

package host.process;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import util.PrivateFiles;
import util.VersionedJson;

/** The supervisor's part of the state directory. Every call blocks. */
final class StateFiles {
  private static final Logger LOG = LoggerFactory.getLogger(StateFiles.class);
  private static final VersionedJson<ProcessRecord> RECORDS =
      new VersionedJson<>(ProcessRecord.class, 1);
  private static final VersionedJson<ProcessPermit> PERMITS =
      new VersionedJson<>(ProcessPermit.class, 1);
  private static final String RECORD = "record.json";

  /**
   * The process directories, sorted by what is in them.
   *
   * @param unreadable the uids whose record is damaged, or from a later version
   * @param unrecorded the uids with no record, for which nothing ever ran
   */
  record RecordScan(List<ProcessRecord> records, Set<String> unreadable, Set<String> unrecorded) {}

  private final Path processes;
  private final Path permits;

  StateFiles(Path stateDirectory) {
    processes = stateDirectory.resolve("hostprocess");
    permits = stateDirectory.resolve("hostprocess-grants");
  }

  Path directory(String uid) {
    return child(processes, uid);
  }

  RecordScan records() throws IOException {
    RecordScan found = new RecordScan(new ArrayList<>(), new HashSet<>(), new HashSet<>());
    for (Path directory : PrivateFiles.list(processes)) {
      String uid = directory.getFileName().toString();
      Path file = directory.resolve(RECORD);
      if (uid.startsWith(".") || !Files.isDirectory(directory)) {
        LOG.warn("{} is no process's directory, and is left alone", directory);
        continue;
      }
      try {
        ProcessRecord record = RECORDS.read(file).orElse(null);
        if (record == null) {
          found.unrecorded.add(uid);
        } else if (uid.equals(record.object().uid())) {
          found.records.add(record);
        } else {
          throw new IOException("is another object's");
        }
      } catch (IOException e) {
        LOG.error("{} is left alone, and its process unsupervised: {}", file, e.getMessage());
        found.unreadable.add(uid);
      }
    }
    return found;
  }

  void write(ProcessRecord record) throws IOException {
    RECORDS.write(directory(record.object().uid()).resolve(RECORD), record);
  }

  List<ProcessPermit> permits() throws IOException {
    List<ProcessPermit> found = new ArrayList<>();
    for (Path file : PrivateFiles.list(permits)) {
      try {
        if (file.toString().endsWith(".json")) {
          PERMITS.read(file).ifPresent(found::add);
        }
      } catch (IOException e) {
        LOG.error("{} permits nothing: {}", file, e.getMessage());
      }
    }
    return found;
  }

  void write(ProcessPermit permit) throws IOException {
    PERMITS.write(permitFile(permit.process()), permit);
  }

  void deletePermit(ProcessName process) throws IOException {
    PrivateFiles.delete(permitFile(process));
  }

  /** Neither name can contain an underscore. */
  private Path permitFile(ProcessName process) {
    return child(permits, process.workspace() + "_" + process.name() + ".json");
  }

  private static Path child(Path directory, String name) {
    if (name.isEmpty() || name.startsWith(".") || name.contains("/")) {
      throw new IllegalArgumentException("\"" + name + "\" cannot name a file");
    }
    return directory.resolve(name);
  }
}

package controllers.openbaoserver;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import plane.Programs;
import plane.Server;
import util.PrivateFiles;

/** A PostgreSQL server that listens only on a socket in its own temporary directory. */
final class Postgres implements AutoCloseable {
  static final String USER = "bao";

  /** OpenBao would make this by itself; Vault does not. */
  private static final String TABLE =
      "CREATE TABLE vault_kv_store (parent_path TEXT COLLATE \"C\" NOT NULL,"
          + " path TEXT COLLATE \"C\", key TEXT COLLATE \"C\", value BYTEA,"
          + " PRIMARY KEY (path, key))";

  /** PostgreSQL refuses to run as root. */
  private static final boolean AS_NOBODY = System.getProperty("user.name").equals("root");

  final Path directory = Files.createTempDirectory("tenure-postgres");

  private final Path programs = findPrograms();
  private final String data = directory.resolve("data").toString();
  private final Server server;

  /** Starts it with these databases, each empty but for the table. */
  Postgres(String... databases) throws IOException, InterruptedException {
    if (AS_NOBODY) {
      Files.setOwner(
          directory,
          directory
              .getFileSystem()
              .getUserPrincipalLookupService()
              .lookupPrincipalByName("nobody"));
    }
    run("", "initdb", "--no-sync", "--auth=trust", "--locale=C", "--username=" + USER, data);
    String script =
        Stream.of(databases)
            .map(name -> "CREATE DATABASE " + name + "\n")
            .collect(Collectors.joining("", TABLE + "\n", ""));
    run(script, "postgres", "--single", "-F", "-c", "exit_on_error=on", "-D", data, "template1");
    server =
        Server.start(
            command("postgres", "-F", "-D", data, "-h", "", "-k", directory.toString()),
            directory.resolve("log"));
    server.awaitReady(() -> Files.exists(directory.resolve(".s.PGSQL.5432")));
  }

  private static Path findPrograms() throws IOException {
    return Programs.find("initdb", System.out::println).toRealPath().getParent();
  }

  private void run(String input, String program, String... arguments)
      throws IOException, InterruptedException {
    Process process =
        new ProcessBuilder(command(program, arguments))
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .start();
    try (Writer in = process.outputWriter(UTF_8)) {
      in.write(input);
    }
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
  }

  private List<String> command(String program, String... arguments) {
    List<String> command = new ArrayList<>();
    if (AS_NOBODY) {
      command.addAll(List.of("setpriv", "--reuid=nobody", "--regid=65534", "--clear-groups"));
      command.add("--pdeathsig=KILL");
    }
    command.add(programs.resolve(program).toString());
    command.addAll(List.of(arguments));
    return command;
  }

  @Override
  public void close() throws IOException {
    server.close();
    PrivateFiles.delete(directory);
  }
}

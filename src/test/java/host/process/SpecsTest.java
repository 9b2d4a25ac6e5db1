package host.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import api.HostProcess.Spec;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import plane.Admin;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

class SpecsTest {
  /** A spec from the YAML of its fields, in which exec defaults to {@code /bin/x}. */
  static Spec spec(String fields) {
    ObjectNode given = Admin.manifests("{description: x, " + fields + "}").get(0);
    return Json.MAPPER.treeToValue(Json.object().put("exec", "/bin/x").setAll(given), Spec.class);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      asset: {name: bao}                 | Unsupported | asset
      envFiles: [a]                      | Unsupported | envFiles
      after: [a]                         | Unsupported | after
      wants: [a]                         | Unsupported | wants
      slice: a, exec: relative           | Unsupported | slice
      privateHostname: true              | Unsupported | privateHostname
      fdStore: 1                         | Unsupported | fdStore
      placement: bootstrap               | Unsupported | placement
      limits: {memoryHigh: "1"}          | Unsupported | limits.memoryHigh
      limits: {memorySwapMax: "1"}       | Unsupported | limits.memorySwapMax
      limits: {cpuWeight: 1}             | Unsupported | limits.cpuWeight
      limits: {cpuQuotaPercent: 1}       | Unsupported | limits.cpuQuotaPercent
      limits: {tasksMax: 1}              | Unsupported | limits.tasksMax
      readiness: {exec: [a]}             | Unsupported | readiness.exec
      readiness: {pgxSocketDir: /a}      | Unsupported | readiness.pgxSocketDir
      readiness: {unixSocket: /a}        | Unsupported | readiness.unixSocket
      exec: ""                           | InvalidSpec | exec
      exec: bin/x                        | InvalidSpec | exec
      exec: /a=b                         | InvalidSpec | exec
      argv: [a, "b\\0"]                  | InvalidSpec | argv[1]
      env: [{name: A=B}]                 | InvalidSpec | env[0].name
      env: [{value: b}]                  | InvalidSpec | env[0].name
      workDir: here                      | InvalidSpec | workDir
      output: {stdout: ../x}             | InvalidSpec | output.stdout
      output: {stderr: /x}               | InvalidSpec | output.stderr
      output: {stderr: stdout.log.1}     | InvalidSpec | output
      output: {capBytes: 4095}           | InvalidSpec | output.capBytes
      output: {capBytes: 67108865}       | InvalidSpec | output.capBytes
      limits: {memoryMax: 2GiB}          | InvalidSpec | limits.memoryMax
      limits: {memoryMax: "-1"}          | InvalidSpec | limits.memoryMax
      restartPolicy: always              | InvalidSpec | restartPolicy
      stop: {signal: HUP}                | InvalidSpec | stop.signal
      stop: {graceSeconds: 301}          | InvalidSpec | stop.graceSeconds
      stop: {graceSeconds: -1}           | InvalidSpec | stop.graceSeconds
      readiness: {httpPath: healthz}     | InvalidSpec | readiness.httpPath
      readiness: {httpPath: "/\\r\\nA"}  | InvalidSpec | readiness.httpPath
      placement: elsewhere               | InvalidSpec | placement
      """)
  void aRefusalNamesTheField(String fields, String reason, String field) {
    assertThatThrownBy(() -> Specs.check(spec(fields), false))
        .hasMessageStartingWith(reason + ": spec." + field + " ");
  }

  @Test
  void zeroAndEmptyMeanUnset() {
    Spec empty =
        spec(
            "asset: {}, after: [], slice: '', fdStore: 0, privateHostname: false, workDir: '',"
                + " limits: {memoryMax: '0', cpuWeight: 0}, stop: {signal: '', graceSeconds: 0}, output: {capBytes: 0}");

    assertThat(Specs.check(empty, false))
        .isEqualTo(
            new Program(
                "/bin/x",
                List.of(),
                Map.of(),
                null,
                "stdout.log",
                "stderr.log",
                8 << 20,
                2L << 30,
                "Never",
                "",
                "TERM",
                10,
                false,
                "",
                "",
                null));
  }

  @Test
  void sizesAreLimitedInItemsAndBytes() {
    assertThat(
            Specs.check(spec("argv: " + Collections.nCopies(64, "é".repeat(2048))), false).argv())
        .hasSize(64);
    assertThatThrownBy(() -> Specs.check(spec("argv: " + Collections.nCopies(65, "a")), false))
        .hasMessageContaining("more than 64");
    assertThatThrownBy(() -> Specs.check(spec("argv: [" + "é".repeat(2049) + "]"), false))
        .hasMessageContaining("longer than 4 KiB");
  }
}

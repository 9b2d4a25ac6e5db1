package host.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import api.HostProcess;
import host.Field;
import host.cgroup.Confinement;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import settings.HostProcessSettings;
import tools.jackson.databind.JsonNode;
import util.Json;

/** Checks a HostProcess's spec by itself, without the operator's rules. Text is never trimmed. */
final class Specs {
  private static final int MAX_ITEMS = 64;
  private static final int MAX_TEXT_BYTES = 4096;
  private static final List<String> UNSUPPORTED =
      List.of(
          "asset",
          "envFiles",
          "after",
          "wants",
          "slice",
          "privateHostname",
          "fdStore",
          "limits.memoryHigh",
          "limits.memorySwapMax",
          "limits.cpuWeight",
          "limits.cpuQuotaPercent",
          "limits.tasksMax",
          "readiness.exec",
          "readiness.pgxSocketDir",
          "readiness.unixSocket");
  private static final Pattern POLICY = Pattern.compile("Never|OnFailure|Always");
  private static final Pattern SIGNAL = Pattern.compile("(SIG)?(TERM|INT|QUIT|KILL)");
  private static final Pattern LOG_NAME = Pattern.compile("[a-z0-9][a-z0-9._-]{0,62}");
  private static final Pattern BYTES = Pattern.compile("[0-9]{1,18}");

  private Specs() {}

  static Program check(HostProcess.@Nullable Spec given, boolean permitted) {
    return check(given, permitted, null);
  }

  /** Only a spec under a permit may send its output to absolute paths. */
  static Program check(
      HostProcess.@Nullable Spec given, boolean permitted, @Nullable Confinement confinement) {
    Field spec = new Field("spec", Json.tree(requireNonNullElse(given, Map.of())));
    UNSUPPORTED.forEach(name -> spec.get(name).supportIf(isZero(spec.get(name).json())));
    Field placement = spec.get("placement").or("supervisor");
    placement.supportIf(!placement.verbatim().equals("bootstrap"));
    placement.check(placement.verbatim().equals("supervisor"), "must be supervisor");

    Field exec = spec.get("exec").required();
    exec.check(HostProcessSettings.isProgram(text(exec)), "must be an absolute path without '='");
    Field workDir = spec.get("workDir");
    workDir.check(text(workDir.or("/")).startsWith("/"), "must be an absolute path");
    String stdout = logFile(spec.get("output.stdout").or("stdout.log"), permitted);
    String stderr = logFile(spec.get("output.stderr").or("stderr.log"), permitted);
    spec.get("output")
        .check(
            !stdout.equals(stderr + OutputFiles.OLDER)
                && !stderr.equals(stdout + OutputFiles.OLDER),
            "names one file as the other's rotated copy");
    Field path = spec.get("readiness.httpPath");
    path.check(
        text(path).matches("(/[!-~]*)?"),
        "must start with '/' and be printable ASCII without spaces");
    Field memory = spec.get("limits.memoryMax").or(0);
    memory.matching(BYTES, "a number of bytes with no unit, such as \"2147483648\"");
    Field signal = spec.get("stop.signal").or("TERM");
    return new Program(
        text(exec),
        spec.get("argv").entries(MAX_ITEMS).stream().map(Specs::text).toList(),
        environment(spec.get("env")),
        workDir.isSet() ? text(workDir) : null,
        stdout,
        stderr,
        number(spec.get("output.capBytes"), 8 << 20, 4096, 64 << 20),
        number(memory, 2L << 30, 1, Long.MAX_VALUE),
        spec.get("restartPolicy").or("Never").matching(POLICY, "Never, OnFailure or Always"),
        spec.get("restartKey").verbatim(),
        signal.matching(SIGNAL, "SIGTERM, SIGINT, SIGQUIT or SIGKILL").replace("SIG", ""),
        number(spec.get("stop.graceSeconds"), 10, 1, 300),
        spec.get("readiness.tcp").flag(),
        text(path),
        spec.get("unit").verbatim(),
        confinement);
  }

  private static boolean isZero(JsonNode value) {
    return switch (value.getNodeType()) {
      case OBJECT -> value.valueStream().allMatch(Specs::isZero);
      case STRING -> value.asString().isEmpty();
      case NUMBER -> value.asLong() == 0;
      case BOOLEAN -> !value.asBoolean();
      default -> value.isEmpty();
    };
  }

  private static Map<String, String> environment(Field env) {
    Map<String, String> variables = new LinkedHashMap<>();
    for (Field variable : env.entries(MAX_ITEMS)) {
      Field name = variable.get("name");
      name.matching(HostProcessSettings.ENV_NAME, "of the form " + HostProcessSettings.ENV_NAME);
      variables.put(text(name), text(variable.get("value")));
    }
    return Collections.unmodifiableMap(variables);
  }

  private static String logFile(Field name, boolean permitted) {
    return permitted && name.verbatim().startsWith("/")
        ? name.verbatim()
        : name.matching(LOG_NAME, "a file name matching " + LOG_NAME);
  }

  private static long number(Field field, long usual, long least, long most) {
    return field.json().asLong(0) == 0 ? usual : field.number(least, most);
  }

  private static String text(Field field) {
    field.check(field.verbatim().getBytes(UTF_8).length <= MAX_TEXT_BYTES, "is longer than 4 KiB");
    field.check(field.verbatim().indexOf(0) < 0, "contains a NUL");
    return field.verbatim();
  }
}

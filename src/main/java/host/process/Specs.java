package host.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import api.HostProcess.EnvVar;
import api.HostProcess.Limits;
import api.HostProcess.Output;
import api.HostProcess.Readiness;
import api.HostProcess.Spec;
import api.HostProcess.Stop;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import kube.Json;
import org.jspecify.annotations.Nullable;
import settings.HostProcessSettings;
import tools.jackson.databind.JsonNode;

/** Checks a spec by itself. A refusal names the field and never repeats its value. */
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
  private static final List<String> POLICIES = List.of("Never", "OnFailure", "Always");
  private static final List<String> SIGNALS = List.of("TERM", "INT", "QUIT", "KILL");
  private static final Pattern LOG_NAME = Pattern.compile("[a-z0-9][a-z0-9._-]{0,62}");
  private static final Pattern BYTES = Pattern.compile("[0-9]{1,18}");
  private static final Pattern HTTP_PATH = Pattern.compile("(/[!-~]*)?");

  private Specs() {}

  /** Only a granted spec may send its output to absolute paths. */
  static Program check(@Nullable Spec spec, boolean granted) throws Refused {
    if (spec == null) {
      throw invalid("exec", "is required");
    }
    refuseUnsupported(spec);
    String exec = text("exec", spec.exec());
    require(HostProcessSettings.isProgram(exec), "exec", "must be an absolute path without '='");
    String workDir = text("workDir", spec.workDir());
    require(workDir.isEmpty() || workDir.startsWith("/"), "workDir", "must be an absolute path");

    Output output = requireNonNullElse(spec.output(), new Output(null, null, null));
    String stdout = logFile("stdout", output.stdout(), granted);
    String stderr = logFile("stderr", output.stderr(), granted);
    require(
        !stdout.equals(stderr + OutputFiles.OLDER) && !stderr.equals(stdout + OutputFiles.OLDER),
        "output",
        "names one file as the other's rotated copy");

    String policy = or(spec.restartPolicy(), "Never");
    require(POLICIES.contains(policy), "restartPolicy", "must be Never, OnFailure or Always");
    Stop stop = requireNonNullElse(spec.stop(), new Stop(null, null));
    String signal = or(stop.signal(), "TERM").replaceFirst("^SIG", "");
    require(SIGNALS.contains(signal), "stop.signal", "must be SIGTERM, SIGINT, SIGQUIT or SIGKILL");

    Readiness probe =
        requireNonNullElse(spec.readiness(), new Readiness(null, null, null, null, null));
    String path = text("readiness.httpPath", probe.httpPath());
    require(
        HTTP_PATH.matcher(path).matches(),
        "readiness.httpPath",
        "must start with '/' and be printable ASCII without spaces");
    require(
        or(spec.placement(), "supervisor").equals("supervisor"), "placement", "must be supervisor");
    return new Program(
        exec,
        arguments(requireNonNullElse(spec.argv(), List.of())),
        environment(requireNonNullElse(spec.env(), List.of())),
        workDir.isEmpty() ? null : workDir,
        stdout,
        stderr,
        number("output.capBytes", output.capBytes(), 8 << 20, 4096, 64 << 20),
        memory(spec.limits()),
        policy,
        or(spec.restartKey(), ""),
        signal,
        number("stop.graceSeconds", stop.graceSeconds(), 10, 1, 300),
        requireNonNullElse(probe.tcp(), false),
        path,
        or(spec.unit(), ""));
  }

  private static void refuseUnsupported(Spec spec) throws Refused {
    JsonNode fields = Json.tree(spec);
    for (String field : UNSUPPORTED) {
      if (isSet(fields.at("/" + field.replace('.', '/')))) {
        throw new Refused(Refused.UNSUPPORTED, "spec." + field + " is not supported");
      }
    }
    if ("bootstrap".equals(spec.placement())) {
      throw new Refused(Refused.UNSUPPORTED, "spec.placement: bootstrap is not supported");
    }
  }

  private static boolean isSet(JsonNode value) {
    return switch (value.getNodeType()) {
      case OBJECT -> value.valueStream().anyMatch(Specs::isSet);
      case ARRAY -> !value.isEmpty();
      case STRING -> !value.asString().isEmpty();
      case NUMBER -> value.asLong() != 0;
      case BOOLEAN -> value.asBoolean();
      default -> false;
    };
  }

  private static List<String> arguments(List<String> argv) throws Refused {
    require(argv.size() <= MAX_ITEMS, "argv", "has more than " + MAX_ITEMS + " items");
    for (int i = 0; i < argv.size(); i++) {
      text("argv[" + i + "]", argv.get(i));
    }
    return List.copyOf(argv);
  }

  private static Map<String, String> environment(List<EnvVar> env) throws Refused {
    require(env.size() <= MAX_ITEMS, "env", "has more than " + MAX_ITEMS + " items");
    Map<String, String> variables = new LinkedHashMap<>();
    for (int i = 0; i < env.size(); i++) {
      String field = "env[" + i + "]";
      String name = text(field + ".name", env.get(i).name());
      require(
          HostProcessSettings.ENV_NAME.matcher(name).matches(),
          field + ".name",
          "must match " + HostProcessSettings.ENV_NAME);
      variables.put(name, text(field + ".value", env.get(i).value()));
    }
    return Collections.unmodifiableMap(variables);
  }

  private static String logFile(String stream, @Nullable String given, boolean granted)
      throws Refused {
    String name = or(given, stream + ".log");
    require(
        LOG_NAME.matcher(name).matches() || (granted && name.startsWith("/")),
        "output." + stream,
        "must be a file name matching " + LOG_NAME);
    return name;
  }

  private static long memory(@Nullable Limits limits) throws Refused {
    String bytes = or(limits == null ? null : limits.memoryMax(), "0");
    require(
        BYTES.matcher(bytes).matches(),
        "limits.memoryMax",
        "must be a number of bytes with no unit, such as \"2147483648\"");
    return number("limits.memoryMax", Long.parseLong(bytes), 2L << 30, 1, Long.MAX_VALUE);
  }

  private static long number(String field, @Nullable Long given, long usual, long min, long max)
      throws Refused {
    long value = given == null || given == 0 ? usual : given;
    require(min <= value && value <= max, field, "must be " + min + " to " + max);
    return value;
  }

  private static String text(String field, @Nullable String given) throws Refused {
    String value = or(given, "");
    require(value.getBytes(UTF_8).length <= MAX_TEXT_BYTES, field, "is longer than 4 KiB");
    require(value.indexOf(0) < 0, field, "contains a NUL");
    return value;
  }

  private static String or(@Nullable String given, String usual) {
    return given == null || given.isEmpty() ? usual : given;
  }

  private static void require(boolean holds, String field, String problem) throws Refused {
    if (!holds) {
      throw invalid(field, problem);
    }
  }

  private static Refused invalid(String field, String problem) {
    return new Refused(Refused.INVALID_SPEC, "spec." + field + " " + problem);
  }
}

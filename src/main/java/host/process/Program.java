package host.process;

import api.HostProcess;
import host.cgroup.Confinement;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A spec that passed {@link Specs#check}, with its defaults filled in. It is stored in records.
 *
 * @param workDir null for the process's own directory
 * @param stdout a name in the log directory or, under a permit, an absolute path
 * @param stopSignal without its {@code SIG}
 * @param httpPath empty if there is no HTTP probe
 */
record Program(
    String exec,
    List<String> argv,
    Map<String, String> env,
    @Nullable String workDir,
    String stdout,
    String stderr,
    long capBytes,
    long memoryMax,
    String restartPolicy,
    String restartKey,
    String stopSignal,
    long graceSeconds,
    boolean tcpProbe,
    String httpPath,
    String unit,
    @Nullable Confinement confinement) {

  boolean probed() {
    return tcpProbe || !httpPath.isEmpty();
  }

  boolean restartsAfter(HostProcess.Result end) {
    return restartPolicy.equals("Always")
        || (restartPolicy.equals("OnFailure") && !ExitCodes.succeeded(end));
  }
}

package host.process;

import api.HostProcess;
import host.cgroup.Confinement;
import org.jspecify.annotations.Nullable;

/**
 * Lets the HostProcess of this name run this spec, whatever its own says and with no rule.
 *
 * @param ownerUid the object on whose behalf it runs. Another owner means another process.
 * @param spec built from the operator's config. Its output files may be absolute paths.
 * @param incarnation that of the workspace it is for. A later workspace can get the same id, and
 *     must not get the process. Without one, the permit covers only a process that it has started.
 * @param confinement the further bounds of its next start, if any
 */
public record ProcessPermit(
    ProcessName process,
    String ownerUid,
    HostProcess.Spec spec,
    @Nullable String incarnation,
    @Nullable Confinement confinement) {

  Program program() {
    return Specs.check(spec, true, confinement);
  }

  boolean covers(@Nullable String workspace, @Nullable Assignment started) {
    return (incarnation != null && incarnation.equals(workspace))
        || (started != null && ownerUid.equals(started.owner()));
  }
}

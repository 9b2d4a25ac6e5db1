package host.process;

import api.HostProcess;

/**
 * Lets the HostProcess of this name run this spec, whatever its own says and with no rule.
 *
 * @param ownerUid the object on whose behalf it runs. Another owner means another process.
 * @param spec built from the operator's config. Its output files may be absolute paths.
 */
public record ProcessPermit(ProcessName process, String ownerUid, HostProcess.Spec spec) {}

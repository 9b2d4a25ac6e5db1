package host.process;

import api.HostProcess;
import java.util.Comparator;
import kube.Workspace;

/**
 * The identity of one HostProcess object. Objects sort oldest first.
 *
 * @param created its creationTimestamp, which sorts as text
 */
public record ProcessObject(String uid, ProcessName process, String created)
    implements Comparable<ProcessObject> {
  private static final Comparator<ProcessObject> ORDER =
      Comparator.comparing(ProcessObject::created)
          .thenComparing(each -> each.process.name())
          .thenComparing(ProcessObject::uid);

  public static ProcessObject of(HostProcess object, Workspace workspace) {
    ProcessName name = new ProcessName(workspace.id(), object.name());
    return new ProcessObject(object.uid(), name, object.metadata().getCreationTimestamp());
  }

  @Override
  public int compareTo(ProcessObject other) {
    return ORDER.compare(this, other);
  }
}

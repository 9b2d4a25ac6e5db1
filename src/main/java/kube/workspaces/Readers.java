package kube.workspaces;

import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import kube.Key;
import kube.client.ObjectVersion;
import kube.watch.Interest;
import kube.watch.Retention;

/** Keeps of each object what the readers of one watch need, between them. */
final class Readers implements Retention {
  private final Set<Interest> interests = new CopyOnWriteArraySet<>();
  private final Retention budget;

  Readers(Retention budget) {
    this.budget = budget;
  }

  /** Says whether it is new. Safe from any thread. */
  boolean add(Interest reader) {
    return interests.add(reader);
  }

  @Override
  public boolean wantsWhole(Key key) {
    for (Interest reader : interests) {
      if (reader.whole().test(key)) {
        return true;
      }
    }
    return false;
  }

  @Override
  public ObjectVersion keep(String root, ObjectVersion object) {
    return budget.keep(root, wantsWhole(object.key()) ? object : object.stub(this::isRead));
  }

  @Override
  public void release(ObjectVersion kept) {
    budget.release(kept);
  }

  private boolean isRead(String field) {
    for (Interest reader : interests) {
      if (reader.fields().contains(field)) {
        return true;
      }
    }
    return false;
  }
}

package kube.watch;

import java.util.StringJoiner;
import kube.UndecodableException;
import kube.client.ObjectVersion;
import tools.jackson.databind.JsonNode;
import util.Selector;
import util.Urls;

/**
 * Which of a kind's objects a watch shows, and how much of each.
 *
 * @param everywhere whether it also shows the workspaces that Tenure does not serve
 */
public record Selection(
    Selector labels, Selector fields, boolean metadataOnly, boolean everywhere) {
  /** All of every object, in the workspaces that Tenure serves. */
  public static final Selection SERVED = new Selection(Selector.NONE, Selector.NONE, false, false);

  /** Whether it has a selector, so that an object may exist without being shown. */
  public boolean isSelective() {
    return !labels.isEmpty() || !fields.isEmpty();
  }

  /** Whether a whole object meets the selectors; false if that cannot be told. */
  public boolean selects(ObjectVersion object) {
    if (!isSelective()) {
      return true;
    }
    try {
      JsonNode tree = object.tree();
      return labels.matchesLabels(tree) && fields.matchesFields(tree);
    } catch (UndecodableException tooDeep) {
      return false;
    }
  }

  public Selection everywhere(boolean wanted) {
    return new Selection(labels, fields, metadataOnly, wanted);
  }

  /** What follows the path in the URL of a list or watch. */
  String query() {
    StringJoiner query = new StringJoiner("&", "?", "").setEmptyValue("");
    if (!labels.isEmpty()) {
      query.add("labelSelector=" + Urls.escape(labels.toString()));
    }
    if (!fields.isEmpty()) {
      query.add("fieldSelector=" + Urls.escape(fields.toString()));
    }
    return query.toString();
  }
}

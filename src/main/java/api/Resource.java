package api;

import io.fabric8.kubernetes.api.model.Namespaced;

/** Lets a record be a namespaced kind. Its first component is {@code ObjectMeta metadata}. */
public interface Resource extends ResourceRecord, Namespaced {
  /** The API group of Tenure's own kinds. */
  String GROUP = "socialweb.computer";

  /** The version of Tenure's own kinds. */
  String VERSION = "v1alpha1";
}

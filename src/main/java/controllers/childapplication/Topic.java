package controllers.childapplication;

/** Something that a pass reads, and whose change must therefore cause another. */
sealed interface Topic {
  /** Whether a network exists, in the workspace with this identity. */
  record Network(String workspace, String name) implements Topic {}

  /** What a network says about one application. */
  record App(Network network, String name) implements Topic {}

  /** Whether the workspace at a path exists, is ready or is being deleted. */
  record Place(String path) implements Topic {}

  /** Which direct children of a path carry an application's label. */
  record Label(String parent, String app) implements Topic {}

  /** The core processes at a path. */
  record Cores(String path) implements Topic {}

  /** The components at a path. */
  record Components(String path) implements Topic {}
}

package controllers.childapplication;

import api.Condition;

/** The rungs of the ladder, in order, each with the one condition that it makes True. */
enum ApplicationReason {
  WORKSPACE_KEPT("WorkspaceKept", Type.ORPHANED),
  DELETING("Deleting", Type.PROGRESSING),
  INVALID_SPEC("InvalidSpec", Type.FAILED),
  NETWORK_MISSING("NetworkMissing", Type.ORPHANED),
  APP_MISSING("AppMissing", Type.ORPHANED),
  STOPPED("Stopped", Type.PROGRESSING),
  WAITING_FOR_WORKSPACE("WaitingForWorkspace", Type.PROGRESSING),
  WORKSPACE_DELETING("WorkspaceDeleting", Type.PROGRESSING),
  WORKSPACE_NOT_READY("WorkspaceNotReady", Type.PROGRESSING),
  CORE_FAILED("CoreFailed", Type.FAILED),
  WAITING_FOR_CORE("WaitingForCore", Type.PROGRESSING),
  CORE_NOT_READY("CoreNotReady", Type.PROGRESSING),
  COMPONENT_FAILED("ComponentFailed", Type.FAILED),
  WAITING_FOR_COMPONENTS("WaitingForComponents", Type.PROGRESSING),
  READY("Ready", Type.READY);

  /** The conditions, in the order that a status lists them. */
  enum Type {
    FAILED("Failed"),
    ORPHANED("Orphaned"),
    PROGRESSING("Progressing"),
    READY(Condition.READY);

    final String text;

    Type(String text) {
      this.text = text;
    }
  }

  final String text;
  final Type holds;

  ApplicationReason(String text, Type holds) {
    this.text = text;
    this.holds = holds;
  }
}

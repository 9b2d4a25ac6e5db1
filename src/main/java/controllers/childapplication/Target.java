package controllers.childapplication;

import static java.util.Objects.requireNonNullElse;

import api.ChildApplication;
import org.jspecify.annotations.Nullable;
import settings.text.Names;

/** An application's spec, with what it leaves out empty. */
record Target(String network, String app, String placement) {
  /** Bounds {@code status.workspace} and the messages that repeat it. */
  private static final int LONGEST_PATH = 1024;

  static Target of(ChildApplication application) {
    ChildApplication.Spec spec = application.spec();
    if (spec == null) {
      return new Target("", "", "");
    }
    return new Target(
        spec.networkRef() == null ? "" : requireNonNullElse(spec.networkRef().name(), ""),
        requireNonNullElse(spec.app(), ""),
        requireNonNullElse(spec.placement(), ""));
  }

  /** The first fault, or null. It looks nothing up, so it cannot tell what exists elsewhere. */
  @Nullable String fault(String own, Network.Entry entry) {
    if (network.isEmpty()) {
      return "spec.networkRef.name is required";
    } else if (app.isEmpty()) {
      return "spec.app is required";
    } else if (!Names.isDnsLabel(app)) {
      return "spec.app must be a DNS label";
    } else if (!placement.isEmpty() && !isPath(placement)) {
      return "spec.placement must be a workspace path";
    } else if (placement.contains(":") && !isBelow(placement, own)) {
      return "spec.placement must be below " + own;
    } else if (!entry.workspace().isEmpty() && !isBelow(entry.workspace(), own)) {
      return "the network's status.apps[].workspace must be a path below " + own;
    } else if (!entry.instance().isEmpty() && !Names.isDnsLabel(entry.instance())) {
      return "the network's status.apps[].instance must be a DNS label";
    }
    return null;
  }

  /** Where the child should be. Without a fault, that is below {@code own}. */
  String wantedPath(String own, Network.Entry entry) {
    if (!entry.workspace().isEmpty()) {
      return entry.workspace();
    }
    return placement.contains(":") ? placement : own + ":" + app;
  }

  private static boolean isBelow(String path, String own) {
    return isPath(path) && path.startsWith(own + ":");
  }

  private static boolean isPath(String text) {
    return text.length() <= LONGEST_PATH && Names.isPath(text);
  }
}

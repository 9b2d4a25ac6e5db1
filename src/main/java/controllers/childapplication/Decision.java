package controllers.childapplication;

import api.ChildApplication;
import api.ChildApplication.Status;
import api.Condition;
import controllers.childapplication.Network.Listing;
import controllers.childapplication.Observation.Child;
import controllers.childapplication.Observation.Found;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** The status that an observation calls for. Pure: no I/O and no clock. */
record Decision(ApplicationReason reason, Status status) {
  private static final int SHOWN_COMPONENTS = 256;

  /** With {@code unknown}, something could not be read, so no condition is true or false. */
  private record Rung(ApplicationReason reason, String message, boolean unknown) {
    Rung(ApplicationReason reason, String message) {
      this(reason, message, false);
    }
  }

  static Decision of(ChildApplication application, Observation observation, Instant now) {
    Rung rung = climb(application, observation);
    long generation = application.generation();
    List<Condition> conditions = conditions(application, rung, now);
    if (!(observation instanceof Found found)) {
      return new Decision(rung.reason, new Status(generation, null, null, null, conditions));
    }
    List<ChildApplication.Part> shown =
        components(found).stream()
            .limit(SHOWN_COMPONENTS)
            .map(part -> new ChildApplication.Part(part.kind(), part.name(), part.ready()))
            .toList();
    String coreRef = found.core() == null ? null : found.core().ref();
    return new Decision(
        rung.reason,
        new Status(
            generation, found.workspace(), coreRef, shown.isEmpty() ? null : shown, conditions));
  }

  /** The ladder: the first rung that holds decides. */
  private static Rung climb(ChildApplication application, Observation observation) {
    if (application.deleting()
        && observation instanceof Found found
        && found.isOrphaned()
        && found.child().exists()) {
      return new Rung(
          ApplicationReason.WORKSPACE_KEPT,
          "workspace " + found.workspace() + " is left over; delete it to finish");
    } else if (application.deleting()) {
      return new Rung(
          ApplicationReason.DELETING, "the application is being deleted; its workspace stays");
    } else if (observation instanceof Observation.Invalid invalid) {
      return new Rung(ApplicationReason.INVALID_SPEC, invalid.fault());
    }
    Found found = (Found) observation;
    String network = "MarketNetwork " + Fields.shortened(Target.of(application).network());
    String workspace = "workspace " + found.workspace();
    Core core = found.core();
    List<Part> parts = components(found);
    if (found.listing() == Listing.UNREADABLE) {
      return new Rung(
          ApplicationReason.NETWORK_MISSING, "the operator cannot read " + network, true);
    } else if (found.listing() == Listing.NO_NETWORK) {
      return new Rung(ApplicationReason.NETWORK_MISSING, network + " does not exist");
    } else if (found.listing() == Listing.NO_APP) {
      return new Rung(
          ApplicationReason.APP_MISSING, network + " does not list the app in spec.apps");
    } else if (found.listing() == Listing.STOPPED) {
      return new Rung(ApplicationReason.STOPPED, network + " has stopped the app");
    } else if (found.child() == Child.UNKNOWN) {
      return new Rung(ApplicationReason.WAITING_FOR_WORKSPACE, found.doubt());
    } else if (found.child() == Child.MISSING) {
      return new Rung(
          ApplicationReason.WAITING_FOR_WORKSPACE, workspace + " does not exist or cannot be seen");
    } else if (found.child() == Child.DELETING) {
      return new Rung(ApplicationReason.WORKSPACE_DELETING, workspace + " is being deleted");
    } else if (found.child() == Child.NOT_READY) {
      return new Rung(ApplicationReason.WORKSPACE_NOT_READY, workspace + " is not ready");
    } else if (core != null && core.failed()) {
      return new Rung(
          ApplicationReason.CORE_FAILED, "HostProcess " + core.name() + " has failed or is lost");
    } else if (core == null && found.corePath() != null && found.coresForbidden()) {
      return new Rung(
          ApplicationReason.WAITING_FOR_CORE, "the operator may not list HostProcess", true);
    } else if (core == null && found.corePath() != null) {
      return new Rung(
          ApplicationReason.WAITING_FOR_CORE, "no core HostProcess is in " + found.corePath());
    } else if (core != null && !core.ready()) {
      return new Rung(
          ApplicationReason.CORE_NOT_READY, "HostProcess " + core.name() + " is not ready");
    } else if (parts.stream().anyMatch(Part::failed)) {
      return new Rung(ApplicationReason.COMPONENT_FAILED, "failed: " + named(parts, Part::failed));
    } else if (!parts.stream().allMatch(Part::ready)) {
      return new Rung(
          ApplicationReason.WAITING_FOR_COMPONENTS,
          "not ready: " + named(parts, part -> !part.ready()));
    } else if (parts.isEmpty() && !found.components().listed().isEmpty()) {
      return new Rung(
          ApplicationReason.WAITING_FOR_COMPONENTS,
          "the network lists components, but none is in " + workspace + ":app");
    } else if (parts.isEmpty() && !found.components().forbidden().isEmpty()) {
      return new Rung(
          ApplicationReason.WAITING_FOR_COMPONENTS,
          "the operator may not list " + String.join(", ", found.components().forbidden()),
          true);
    }
    return new Rung(ApplicationReason.READY, "the application is ready");
  }

  /** The live components, or the network's account while they cannot all be seen. */
  private static List<Part> components(Found found) {
    Observation.Components all = found.components();
    return found.child() == Child.READY && all.forbidden().isEmpty() ? all.live() : all.listed();
  }

  private static String named(List<Part> parts, Predicate<Part> test) {
    List<Part> matching = parts.stream().filter(test).toList();
    return matching.get(0) + (matching.size() > 1 ? " and " + (matching.size() - 1) + " more" : "");
  }

  private static List<Condition> conditions(ChildApplication application, Rung rung, Instant now) {
    List<Condition> old = application.status() == null ? null : application.status().conditions();
    List<Condition> conditions = new ArrayList<>();
    for (ApplicationReason.Type type : ApplicationReason.Type.values()) {
      String status =
          rung.unknown
              ? Condition.UNKNOWN
              : type == rung.reason.holds ? Condition.TRUE : Condition.FALSE;
      conditions.addAll(
          new Condition(
                  type.text, status, rung.reason.text, rung.message, application.generation(), null)
              .setIn(Condition.find(old, type.text).stream().toList(), now));
    }
    return conditions;
  }
}

package util;

/** What a status tells a tenant to do, where several kinds can meet the same obstacle. */
public final class Advice {
  public static final String UNVERIFIED_PATH =
      "this workspace's path is not verified; in each workspace above it, accept the claim on"
          + " Workspaces or let the operator read them";

  private Advice() {}
}

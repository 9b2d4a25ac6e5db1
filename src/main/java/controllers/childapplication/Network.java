package controllers.childapplication;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** What a MarketNetwork says, by application. Of two items with one name, the first counts. */
record Network(Map<String, Listing> listings, Map<String, Entry> entries) {
  /** Whether a network's spec wants an application. */
  enum Listing {
    /** The network may not be listed or cannot be decoded, so nothing is known. */
    UNREADABLE,
    NO_NETWORK,
    NO_APP,
    STOPPED,
    WANTED
  }

  /** An item of {@code status.apps}. What it leaves out is empty. */
  record Entry(String workspace, String instance, List<Part> components) {
    static final Entry NONE = new Entry("", "", List.of());
  }

  static Network of(JsonNode network) {
    Map<String, Listing> listings = new HashMap<>();
    Map<String, Entry> entries = new HashMap<>();
    Fields.items(network.path("spec"), "apps")
        .forEach(
            app ->
                listings.putIfAbsent(
                    Fields.text(app, "name"),
                    Fields.isTrue(app, "stopped") ? Listing.STOPPED : Listing.WANTED));
    Fields.items(network.path("status"), "apps")
        .forEach(app -> entries.computeIfAbsent(Fields.text(app, "name"), first -> entryOf(app)));
    return new Network(listings, entries);
  }

  Listing listing(String app) {
    return listings.getOrDefault(app, Listing.NO_APP);
  }

  Entry entry(String app) {
    return entries.getOrDefault(app, Entry.NONE);
  }

  /** The applications about which another version says something else. */
  Stream<String> differences(Network other) {
    return Stream.of(listings, entries, other.listings, other.entries)
        .flatMap(byApp -> byApp.keySet().stream())
        .distinct()
        .filter(app -> listing(app) != other.listing(app) || !entry(app).equals(other.entry(app)));
  }

  private static Entry entryOf(JsonNode app) {
    return new Entry(
        Fields.text(app, "workspace"),
        Fields.text(app, "instance"),
        Fields.items(app, "components")
            .map(item -> Part.of(Fields.text(item, "kind"), Fields.text(item, "name"), item))
            .sorted(Part.ORDER)
            .toList());
  }
}

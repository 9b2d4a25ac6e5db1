package controllers.childapplication;

import static org.assertj.core.api.Assertions.assertThat;
import static testkit.World.eventually;

import api.ChildApplication;
import api.Component;
import api.Condition;
import api.MarketNetwork;
import java.util.List;
import java.util.function.Consumer;
import testkit.World;
import util.Json;

/** The application {@code shop} of network {@code net}, in one tenant's workspace. */
record Shop(World world, String own) {
  static final String CONFIG = "controllers: [childapplication]\n";

  /** Creates the network and the application, but no child workspace. */
  static Shop alone(World world, String own) {
    Shop shop = new Shop(world, own);
    shop.createNetwork();
    world.create(own, ChildApplication.class, "shop", "spec: {networkRef: {name: net}, app: shop}");
    return shop;
  }

  /** The same with a child workspace and one ready Pds, {@code p}. */
  static Shop complete(World world, String own) {
    Shop shop = alone(world, own);
    world.workspace(own + ":shop");
    shop.createComponent(Component.Pds.class, "p", "ready: true");
    return shop;
  }

  static ChildApplication.Part part(String kind, String name, boolean ready) {
    return new ChildApplication.Part(kind, name, ready);
  }

  String components() {
    return own + ":shop:app";
  }

  void createNetwork() {
    world.create(own, MarketNetwork.class, "net", "spec: {apps: [{name: shop}]}");
  }

  void createComponent(Class<? extends Component> type, String name, String status) {
    world.create(components(), type, name, "");
    setComponent(type, name, status);
  }

  void setComponent(Class<? extends Component> type, String name, String status) {
    world.patchStatus(components(), type, name, status);
  }

  void setSpec(String fields) {
    world.patch(own, ChildApplication.class, "shop", "spec: {" + fields + "}");
  }

  void setApps(String items) {
    world.patch(own, MarketNetwork.class, "net", "spec: {apps: [" + items + "]}");
  }

  void setEntry(String fields) {
    world.patchStatus(own, MarketNetwork.class, "net", "apps: [{name: shop, " + fields + "}]");
  }

  void delete() {
    world.delete(own, ChildApplication.class, "shop");
  }

  ChildApplication read() {
    return world.get(own, ChildApplication.class, "shop");
  }

  /** Waits for a reason that describes the present spec, and for whatever else is asserted. */
  void expect(String reason, Consumer<ChildApplication.Status> more) {
    eventually(
        () -> {
          ChildApplication application = read();
          ChildApplication.Status status = application.status();
          assertThat(status.observedGeneration()).isEqualTo(application.generation());
          assertThat(status.conditions())
              .hasSize(4)
              .extracting(Condition::reason)
              .containsOnly(reason);
          assertThat(status.conditions()).filteredOn(Condition::holds).hasSize(1);
          more.accept(status);
        });
  }

  /** What cannot be read makes no condition false. */
  void expectUnknown(String reason) {
    eventually(
        () ->
            assertThat(read().status().conditions())
                .hasSize(4)
                .allMatch(
                    one -> one.reason().equals(reason) && one.status().equals(Condition.UNKNOWN)));
  }

  void expect(String reason) {
    expect(reason, status -> assertThat(status.workspace()).isNotNull());
  }

  void expectAt(String reason, String relative) {
    expect(reason, status -> assertThat(status.workspace()).isEqualTo(world.path(relative)));
  }

  void expectShowing(String reason, ChildApplication.Part... parts) {
    expect(
        reason,
        status ->
            assertThat(status.components()).isEqualTo(parts.length == 0 ? null : List.of(parts)));
  }

  void expectFault(String message) {
    expect(
        "InvalidSpec",
        status -> {
          assertThat(status.conditions()).extracting(Condition::message).containsOnly(message);
          assertThat(Json.tree(status).propertyNames())
              .containsOnly("observedGeneration", "conditions");
        });
  }

  void expectGone() {
    eventually(() -> assertThat(world.find(own, ChildApplication.class, "shop")).isEmpty());
  }
}

package controllers.childapplication;

import java.nio.file.Path;
import java.util.function.Consumer;
import plane.Admin;
import plane.ControlPlane;
import testkit.KubernetesWorld;
import testkit.SharedPlane;
import testkit.World;

/** Runs a test that would disturb the shared control plane on one of its own. */
final class PrivatePlane {
  private PrivatePlane() {}

  static void run(Path directory, Consumer<World> test) throws Exception {
    try (ControlPlane plane = new ControlPlane(directory, System.out::println).start();
        Admin admin = new Admin(plane.kubeconfig("admin"))) {
      SharedPlane.install(admin);
      try (World world = new KubernetesWorld(plane, admin)) {
        test.accept(world);
      }
    }
  }
}

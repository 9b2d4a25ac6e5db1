package cli.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import plane.install.Installer;
import settings.Address;
import settings.Settings;
import settings.Settings.ProviderKind;
import testkit.TenureExtension;
import testkit.World;

@ExtendWith(TenureExtension.class)
class TourTest {
  @Test
  void theAddressComesFirstAndAFailedExampleIsNotWaitedFor(World world) throws IOException {
    Path folder = Files.createDirectory(world.directory().resolve("examples"));
    Files.writeString(
        folder.resolve("shop.yaml"),
        """
        apiVersion: socialweb.computer/v1alpha1
        kind: ChildApplication
        metadata: {name: shop, namespace: %s}
        spec: {networkRef: {name: market}, app: shop}
        status:
          conditions:
            - {type: Ready, status: "False", reason: ComponentFailed}
            - {type: Failed, status: "True", reason: ComponentFailed}
        """
            .formatted(world.workspace("acme")));
    Installer installer =
        new Installer(world.admin(), Settings.defaults(), Path.of("."), line -> {});
    Examples examples = new Examples(world.admin(), installer, ProviderKind.KUBERNETES, folder);
    examples.apply();
    List<String> lines = new ArrayList<>();

    new Tour(world.admin(), ProviderKind.KUBERNETES, examples, lines::add)
        .show(
            Path.of("kubectl"),
            Path.of("kubeconfig"),
            Path.of("tenure"),
            new Address("127.0.0.1", 8080));

    assertThat(lines.get(0)).contains("http://127.0.0.1:8080/");
    assertThat(lines.get(1)).containsPattern("ChildApplication +shop +ComponentFailed");
  }
}

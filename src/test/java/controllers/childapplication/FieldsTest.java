package controllers.childapplication;

import static org.assertj.core.api.Assertions.assertThat;

import controllers.childapplication.Network.Listing;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import plane.Admin;
import tools.jackson.databind.JsonNode;
import util.Json;

/** How the objects of other controllers are read, whatever their schemas let through. */
class FieldsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {ready: true, phase: Running}  | true  | false
          {ready: true, phase: Failed}   | true  | true
          {ready: "true", phase: failed} | false | false
          {ready: 1, phase: [Failed]}    | false | false
          {ready: {a: true}, phase: 7}   | false | false
          {ready: null}                  | false | false
          [true]                         | false | false
          Failed                         | false | false
          """)
  void aMistypedStatusIsNeitherReadyNorFailed(String status, boolean ready, boolean failed) {
    assertThat(Part.of("Pds", "p", yaml("status: " + status).path("status")))
        .isEqualTo(new Part("Pds", "p", ready, failed));
  }

  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          core-x-dev,  '',                           core-x-dev
          core-x-dev,  other.service,                other.service
          other,       socialweb-core-x-dev.service, socialweb-core-x-dev.service
          other,       socialweb-core-x-devXservice,
          core-dev,    '',
          core-x-dev2, '',
          """)
  void aCoreIsKnownByItsUnitOrItsName(String name, String unit, String ref) {
    JsonNode process = yaml("{metadata: {name: %s}, spec: {unit: '%s'}}".formatted(name, unit));

    assertThat(Core.of(process).map(Core::ref)).isEqualTo(Optional.ofNullable(ref));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {phase: Running}                                               | true  | false
          {phase: Running, conditions: [{type: Ready, status: Unknown}]} | true  | false
          {phase: Running, conditions: [{type: Other, status: "False"}]} | true  | false
          {phase: Running, conditions: [{type: Ready, status: "False"}]} | false | false
          {phase: Pending, conditions: [{type: Ready, status: "True"}]}  | false | false
          {phase: Failed}                                                | false | true
          {phase: Lost}                                                  | false | true
          {}                                                             | false | false
          """)
  void aCoreIsReadyWhileItRunsUnlessItSaysOtherwise(String status, boolean ready, boolean failed) {
    assertThat(Core.of(yaml("{metadata: {name: core-x-dev}, status: " + status + "}")))
        .contains(new Core("core-x-dev", "core-x-dev", ready, failed));
  }

  @Test
  void theFirstItemOfANameCountsAndMalformedOnesAreSkipped() {
    Network network =
        Network.of(
            yaml(
                """
                spec: {apps: [7, null, {name: a, stopped: true}, {name: a}, {name: b, stopped: "true"}]}
                status:
                  apps:
                    - {name: a, instance: i1, components: [{kind: Relay, name: a}, {kind: Pds, name: z}]}
                    - {name: a, instance: i2}
                    - {name: b, workspace: 7, components: {x: {kind: Pds}}}
                """));

    assertThat(Stream.of("a", "b", "c").map(network::listing))
        .containsExactly(Listing.STOPPED, Listing.WANTED, Listing.NO_APP);
    assertThat(network.entry("a").instance()).isEqualTo("i1");
    assertThat(network.entry("a").components())
        .extracting(Part::kind)
        .containsExactly("Pds", "Relay");
    assertThat(network.entry("b")).isEqualTo(Network.Entry.NONE);
  }

  @Test
  void twoVersionsOfANetworkDifferOnlyInWhatIsRead() {
    Network before =
        Network.of(yaml("spec: {apps: [{name: same}, {name: gone}, {name: stop}, {name: moved}]}"));
    Network after =
        Network.of(
            yaml(
                """
                spec: {apps: [{name: new}, {name: moved}, {name: stop, stopped: true}, {name: same, size: 2}]}
                status: {apps: [{name: same, url: x}, {name: moved, workspace: "root:a:b"}]}
                """));

    assertThat(before.differences(after)).containsExactlyInAnyOrder("gone", "stop", "moved", "new");
  }

  @Test
  void anOverlongNameIsCutBetweenCharacters() {
    String clef = Character.toString(0x1D11E);

    assertThat(Part.of("Pds", clef.repeat(300), Json.object()).name()).isEqualTo(clef.repeat(253));
  }

  private static JsonNode yaml(String text) {
    return Admin.manifests(text).get(0);
  }
}

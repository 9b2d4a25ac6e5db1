package controllers.childapplication;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import api.ChildApplication;
import api.Condition;
import controllers.childapplication.Network.Listing;
import controllers.childapplication.Observation.Child;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import util.Advice;
import util.Json;

class DecisionTest {
  private static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");
  private static final Part GOOD = new Part("Pds", "p", true, false);
  private static final Part STARTING = new Part("Plc", "q", false, false);
  private static final Part BROKEN = new Part("Relay", "r", false, true);

  /** A ready application, and the words that spoil it. Of two that clash, the later one counts. */
  private static final class Case {
    static final List<String> WORDS =
        List.of(
            "deleted",
            "ownDeleting",
            "invalid",
            "unreadable",
            "noNetwork",
            "noApp",
            "stopped",
            "unverified",
            "noChild",
            "childDeleting",
            "childStarting",
            "coreExpected",
            "coreFailed",
            "coreStarting",
            "coreReady",
            "partFailed",
            "partStarting",
            "noParts",
            "listsGood",
            "listsBroken",
            "forbidden");

    final ObjectMeta metadata = new ObjectMetaBuilder().withName("shop").withGeneration(7L).build();
    final List<Part> live = new ArrayList<>(List.of(GOOD));
    final List<Part> listed = new ArrayList<>();
    final List<String> forbidden = new ArrayList<>();
    Listing listing = Listing.WANTED;
    Child child = Child.READY;
    boolean invalid;
    boolean ownDeleting;
    boolean coreExpected;
    Core core;

    Case(String words) {
      Arrays.stream(words.split(" ")).filter(word -> !word.isEmpty()).forEach(this::apply);
    }

    private void apply(String word) {
      coreExpected |= word.startsWith("core");
      switch (word) {
        case "deleted" -> metadata.setDeletionTimestamp(NOW.toString());
        case "ownDeleting" -> ownDeleting = true;
        case "invalid" -> invalid = true;
        case "unreadable" -> listing = Listing.UNREADABLE;
        case "noNetwork" -> listing = Listing.NO_NETWORK;
        case "noApp" -> listing = Listing.NO_APP;
        case "stopped" -> listing = Listing.STOPPED;
        case "unverified" -> child = Child.UNKNOWN;
        case "noChild" -> child = Child.MISSING;
        case "childDeleting" -> child = Child.DELETING;
        case "childStarting" -> child = Child.NOT_READY;
        case "coreExpected" -> core = null;
        case "coreFailed" -> core = new Core("core-x-dev", "unit", false, true);
        case "coreStarting" -> core = new Core("core-x-dev", "unit", false, false);
        case "coreReady" -> core = new Core("core-x-dev", "unit", true, false);
        case "partFailed" -> live.add(BROKEN);
        case "partStarting" -> live.add(STARTING);
        case "noParts" -> live.clear();
        case "listsGood" -> listed.add(new Part("Relay", "listed", true, false));
        case "listsBroken" -> listed.add(BROKEN);
        case "forbidden" -> forbidden.add("Relay");
        default -> throw new IllegalArgumentException(word);
      }
    }

    Decision decide(ChildApplication.Status old, Instant now) {
      ChildApplication.Spec spec =
          new ChildApplication.Spec(new ChildApplication.NetworkRef("net"), "shop", null, null);
      return Decision.of(
          new ChildApplication(metadata, spec, old),
          invalid
              ? new Observation.Invalid("the fault")
              : new Observation.Found(
                  listing,
                  ownDeleting,
                  "root:acme:shop",
                  child,
                  coreExpected ? "root:acme:dev:i1" : null,
                  core,
                  false,
                  new Observation.Components(live, listed, forbidden),
                  Advice.UNVERIFIED_PATH),
          now);
    }

    ChildApplication.Status status() {
      return decide(null, NOW).status();
    }
  }

  /** Each row with a second word also meets a later rung, which must lose. */
  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          deleted noNetwork,               WorkspaceKept,        Orphaned
          deleted noApp childDeleting,     WorkspaceKept,        Orphaned
          deleted noApp childStarting,     WorkspaceKept,        Orphaned
          deleted,                         Deleting,             Progressing
          deleted stopped,                 Deleting,             Progressing
          deleted noApp noChild,           Deleting,             Progressing
          deleted noApp unverified,        Deleting,             Progressing
          deleted noApp ownDeleting,       Deleting,             Progressing
          deleted unreadable,              Deleting,             Progressing
          deleted noNetwork invalid,       Deleting,             Progressing
          invalid noNetwork,               InvalidSpec,          Failed
          noNetwork noChild,               NetworkMissing,       Orphaned
          unreadable,                      NetworkMissing,
          noApp noChild,                   AppMissing,           Orphaned
          stopped noChild,                 Stopped,              Progressing
          noChild coreFailed,              WaitingForWorkspace,  Progressing
          unverified listsGood,            WaitingForWorkspace,  Progressing
          childDeleting coreFailed,        WorkspaceDeleting,    Progressing
          childStarting coreFailed,        WorkspaceNotReady,    Progressing
          coreFailed partFailed,           CoreFailed,           Failed
          coreExpected partFailed,         WaitingForCore,       Progressing
          coreStarting partFailed,         CoreNotReady,         Progressing
          partStarting partFailed,         ComponentFailed,      Failed
          forbidden listsBroken,           ComponentFailed,      Failed
          partStarting coreReady,          WaitingForComponents, Progressing
          noParts listsGood,               WaitingForComponents, Progressing
          forbidden,                       WaitingForComponents,
          forbidden listsGood partFailed,  Ready,                Ready
          listsBroken,                     Ready,                Ready
          coreReady,                       Ready,                Ready
          noParts,                         Ready,                Ready
          ownDeleting,                     Ready,                Ready
          """)
  void theFirstRungThatHoldsDecides(String words, String reason, String holds) {
    List<Condition> conditions = new Case(words).status().conditions();

    assertThat(conditions).extracting(Condition::reason).containsOnly(reason);
    assertThat(conditions)
        .filteredOn(Condition::holds)
        .extracting(Condition::type)
        .isEqualTo(Stream.ofNullable(holds).toList());
  }

  @Property(seed = "6", tries = 2000)
  void oneConditionIsTrueUnlessSomethingIsUnreadableAndASecondPassChangesNothing(
      @ForAll @Size(max = 6) List<@IntRange(max = 20) Integer> picks) {
    Case spoiled = new Case(picks.stream().map(Case.WORDS::get).collect(Collectors.joining(" ")));
    ChildApplication.Status status = spoiled.decide(new Case("").status(), NOW).status();
    Condition first = status.conditions().get(0);

    assertThat(status.conditions())
        .extracting(Condition::type)
        .containsExactly("Failed", "Orphaned", "Progressing", "Ready");
    assertThat(status.conditions())
        .extracting(Condition::status)
        .containsExactlyInAnyOrderElementsOf(
            first.message().matches("the operator (cannot read|may not list) .*")
                ? List.of("Unknown", "Unknown", "Unknown", "Unknown")
                : List.of("True", "False", "False", "False"));
    assertThat(status.conditions())
        .extracting(Condition::reason, Condition::message, Condition::observedGeneration)
        .containsOnly(tuple(first.reason(), first.message(), 7L));
    assertThat(spoiled.decide(status, NOW.plusSeconds(60)).status()).isEqualTo(status);
  }

  @Test
  void onlyAConditionThatFlipsGetsANewTime() {
    Instant later = NOW.plusSeconds(60);

    assertThat(new Case("partFailed").decide(new Case("").status(), later).status().conditions())
        .extracting(condition -> Instant.parse(condition.lastTransitionTime()))
        .containsExactly(later, NOW, NOW, later);
  }

  @Test
  void aFaultClearsWhatWasFound() {
    ChildApplication.Status found = new Case("coreReady").status();
    ChildApplication.Status cleared = new Case("invalid").decide(found, NOW).status();

    assertThat(Json.tree(found).propertyNames()).contains("workspace", "coreRef", "components");
    assertThat(Json.tree(cleared).propertyNames()).containsOnly("observedGeneration", "conditions");
    assertThat(cleared.conditions()).extracting(Condition::message).containsOnly("the fault");
  }

  @ParameterizedTest
  @CsvSource({
    "stopped, p",
    "noChild, listed",
    "childStarting, listed",
    "childDeleting, listed",
    "forbidden, listed"
  })
  void theEntryStandsInWhileComponentsCannotBeSeen(String word, String shown) {
    assertThat(new Case("listsGood " + word).status().components())
        .extracting(ChildApplication.Part::name)
        .containsExactly(shown);
  }

  @Test
  void componentsPastThe256thCountButAreNotShown() {
    Case crowded = new Case("");
    crowded.live.addAll(Collections.nCopies(300, GOOD));
    crowded.live.addAll(List.of(BROKEN, BROKEN));

    assertThat(crowded.status().components()).hasSize(256).allMatch(ChildApplication.Part::ready);
    assertThat(crowded.status().conditions().get(0).message())
        .isEqualTo("failed: Relay r and 1 more");
  }
}

package controllers.guestidentitygrant;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static testkit.World.eventually;

import api.GuestIdentityGrant;
import api.OpenBaoServer;
import api.OpenBaoStatus;
import bus.GrantEvent;
import com.nimbusds.jose.crypto.RSASSAVerifier;
import com.nimbusds.jose.jwk.JWK;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jwt.SignedJWT;
import controllers.openbaoserver.BaoWorld;
import io.smallrye.mutiny.subscription.Cancellable;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import openbao.BaoUser;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import support.ApiProxy;
import testkit.KubernetesWorld;
import verticles.Tenure;

/** Grants on one shared identity server. Each test has guests of its own. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class GrantTest {
  private final KubernetesWorld world = new KubernetesWorld();
  private final BaoWorld bao = new BaoWorld(world);
  private final ApiProxy proxy = world.closing(new ApiProxy(world.plane()));
  private Tenure tenure;
  private OpenBaoStatus server;
  private BaoUser admin;

  @BeforeAll
  void start() {
    startOperator();
    world.create("acme", OpenBaoServer.class, "main", BaoWorld.SIGNING);
  }

  @BeforeEach
  void read() {
    server = bao.ready("acme");
    admin = bao.admin(server);
  }

  @AfterAll
  void stop() throws Exception {
    world.close();
  }

  @Test
  void aGuestGetsOnlyItsOwnTokens() {
    GuestIdentityGrant.Status mine = applied("mine");
    GuestIdentityGrant.Status theirs = applied("theirs");
    BaoUser guest = login(mine, "mine");

    assertThat(guest.get("identity/oidc/token/" + mine.role()).code()).isEqualTo(200);
    assertThat(guest.get("identity/oidc/token/" + theirs.role()).code()).isEqualTo(403);
    assertThat(guest.get("secret/data/x").code()).isEqualTo(403);
    assertThat(guest.tryLogin("guest", "guest-theirs").code()).isBetween(400, 500);
    assertThat(guest.tryLogin("cert", "socialweb-core").code()).isBetween(400, 500);
  }

  @Test
  void anApplicationHearsWhatBecomesOfAGrant() {
    List<GrantEvent> events = new CopyOnWriteArrayList<>();
    Cancellable subscription = tenure.grantEvents().subscribe().with(events::add);

    applied("heard");

    String uid = world.get("acme", GuestIdentityGrant.class, "heard").uid();
    eventually(
        () ->
            assertThat(events)
                .filteredOn(event -> event.name().equals("heard"))
                .extracting("outcome.uid", "outcome.reason")
                .contains(tuple(uid, GrantEvent.APPLIED)));
    subscription.cancel();
  }

  @Test
  void aGrantThatBecomesInvalidLosesItsRoleAndTheGuestKeepsItsOther() {
    GuestIdentityGrant.Status kept = applied("two");
    bao.grant("acme", "second", "two", "{actx: team-red}");
    String role = bao.granted("acme", "second", "Applied").role();
    BaoUser guest = login(kept, "two");

    world.patch(
        "acme", GuestIdentityGrant.class, "second", "spec: {claims: [{name: a}, {name: a}]}");

    GuestIdentityGrant.Status invalid = bao.granted("acme", "second", "InvalidGrant");
    assertThat(invalid.lastError()).isEqualTo("spec.claims[1].name is given twice");
    assertThat(Arrays.asList(invalid.role(), invalid.clientKey(), invalid.appliedAt()))
        .containsOnlyNulls();
    eventually(() -> assertThat(admin.get("identity/oidc/role/" + role).code()).isEqualTo(404));
    assertThat(guest.get("identity/oidc/token/" + role).code()).isIn(400, 403);
    assertThat(guest.get("identity/oidc/token/" + kept.role()).code()).isEqualTo(200);
  }

  @Test
  void aRoleStaysWithItsHolderAcrossARestartEvenAgainstAnOlderGrant() {
    bao.grant("acme", "a", "shared", "{actx: elsewhere}");
    bao.grant("acme", "z", "shared", "");
    GuestIdentityGrant.Status holder = bao.granted("acme", "z", "Applied");
    world.stop(tenure);
    world.patch("acme", GuestIdentityGrant.class, "a", "spec: {actx: team-blue}");

    startOperator();

    GuestIdentityGrant.Status loser = bao.granted("acme", "a", "RoleConflict");
    assertThat(loser.lastError()).isEqualTo("grant z holds this role");
    assertThat(BaoWorld.reason(loser.conditions(), "RoleConflict")).isEqualTo("RoleConflict");
    assertThat(bao.granted("acme", "z", "Applied")).isEqualTo(holder);
    world.delete("acme", GuestIdentityGrant.class, "z");
    assertThat(bao.granted("acme", "a", "Applied").role()).isEqualTo(holder.role());
  }

  @Test
  void deletingAGrantEndsTheGuestsLoginAndCertificateForGood() {
    GuestIdentityGrant.Status grant = applied("gone");
    BaoUser guest = login(grant, "gone");

    world.delete("acme", GuestIdentityGrant.class, "gone");

    eventually(() -> assertThat(BaoWorld.file(grant.clientKey())).doesNotExist());
    assertThat(admin.get("identity/oidc/role/" + grant.role()).code()).isEqualTo(404);
    assertThat(guest.tryLogin("guest", "guest-gone").code()).isBetween(400, 500);
    assertThat(login(applied("gone"), "gone").get("identity/oidc/token/" + grant.role()).code())
        .isEqualTo(200);
    assertThat(guest.tryLogin("guest", "guest-gone").code()).isBetween(400, 500);
    assertThat(guest.get("identity/oidc/token/" + grant.role()).code()).isEqualTo(403);
  }

  @Test
  void aGrantThatWasDeletedWhileNoOperatorRanIsRevoked() {
    String role = applied("missed").role();
    world.stop(tenure);
    world.delete("acme", GuestIdentityGrant.class, "missed");

    startOperator();

    eventually(() -> assertThat(admin.get("identity/oidc/role/" + role).code()).isEqualTo(404));
  }

  @Test
  void aGrantThatWasReplacedBetweenTwoSyncsEndsTheOldCertificate() {
    BaoUser guest = login(applied("again"), "again");
    world.stop(tenure);
    world.delete("acme", GuestIdentityGrant.class, "again");
    bao.grant("acme", "again", "again", "");

    startOperator();

    GuestIdentityGrant.Status grant = bao.granted("acme", "again", "Applied");
    assertThat(guest.get("identity/oidc/token/" + grant.role()).code()).isEqualTo(403);
    assertThat(guest.tryLogin("guest", "guest-again").code()).isBetween(400, 500);
    assertThat(login(grant, "again").get("identity/oidc/token/" + grant.role()).code())
        .isEqualTo(200);
  }

  @ParameterizedTest
  @ValueSource(ints = {500, 404})
  void whileGrantsCannotBeListedGuestsStayAndTheRestIsSynced(int code) {
    String name = "list" + code;
    GuestIdentityGrant.Status grant = applied(name);
    world.stop(tenure);
    Runnable mend =
        proxy.when(seen -> seen.has("guestidentitygrants"), passage -> passage.answer(code, "{}"));
    admin.post("secret/config", Map.of("max_versions", 0));

    tenure = world.deploy(operator());

    bao.until(
        "acme",
        "main",
        status ->
            assertThat(BaoWorld.reason(status.conditions(), "Synced")).isEqualTo("SyncFailed"));
    assertThat(admin.read("secret/config", "/data/max_versions")).isEqualTo("3");
    assertThat(login(grant, name).get("identity/oidc/token/" + grant.role()).code()).isEqualTo(200);
    assertThat(bao.granted("acme", name, "Applied")).isEqualTo(grant);
    mend.run();
    world.stop(tenure);
    startOperator();
  }

  @Test
  void aRoleDeletedByHandComesBackAndTheGrantSaysSoForOnePass() {
    GuestIdentityGrant.Status grant = applied("drift");

    admin.delete("identity/oidc/role/" + grant.role());

    eventually(
        () ->
            assertThat(
                    proxy.seen(
                        seen ->
                            seen.has("/drift/status") && seen.body().contains("CorrectiveWrite")))
                .isNotEmpty());
    assertThat(admin.get("identity/oidc/role/" + grant.role()).code()).isEqualTo(200);
    eventually(
        () ->
            assertThat(
                    BaoWorld.reason(
                        bao.granted("acme", "drift", "Applied").conditions(), "Drifted"))
                .isEqualTo("InSync"));
  }

  @Test
  void aForgedStatusIsWrittenOver() {
    GuestIdentityGrant.Status grant = applied("forged");
    world.patchStatus("acme", GuestIdentityGrant.class, "forged", "{role: other, applied: false}");
    eventually(() -> assertThat(bao.granted("acme", "forged", "Applied")).isEqualTo(grant));
  }

  @Test
  void anotherWorkspaceHasItsOwnKeysAndOnlyItsOldestServerHoldsGrants() throws Exception {
    GuestIdentityGrant.Status here = applied("twin");
    world.create("other", OpenBaoServer.class, "main", BaoWorld.SIGNING);
    world.create("other", OpenBaoServer.class, "younger", BaoWorld.SIGNING);
    bao.grant("other", "twin", "twin", "");
    OpenBaoStatus other = bao.ready("other");
    OpenBaoStatus younger =
        bao.until(
            "other",
            "younger",
            status ->
                assertThat(BaoWorld.reason(status.conditions(), "Synced")).isEqualTo("Conflict"));
    String role = "identity/oidc/role/" + bao.granted("other", "twin", "Applied").role();

    assertThat(other.address()).isNotEqualTo(server.address());
    assertThat(other.caBundle()).isNotEqualTo(server.caBundle());
    SignedJWT token =
        SignedJWT.parse(
            login(here, "twin").read("identity/oidc/token/" + here.role(), "/data/token"));
    List<JWK> keys =
        JWKSet.parse(bao.admin(other).get("identity/oidc/.well-known/keys").json().toString())
            .getKeys();
    assertThat(keys).isNotEmpty();
    for (JWK key : keys) {
      assertThat(token.verify(new RSASSAVerifier(key.toRSAKey()))).isFalse();
    }
    assertThat(bao.admin(younger).get(role).code()).isEqualTo(404);

    world.patch("other", OpenBaoServer.class, "main", "spec: {declared: null}");

    eventually(
        () ->
            assertThat(bao.granted("other", "twin", "Applied").clientCert()).contains("/younger/"));
    BaoUser former = bao.admin(other);
    eventually(() -> assertThat(former.get(role).code()).isEqualTo(404));
    world.delete("other", OpenBaoServer.class, "main");
    world.delete("other", OpenBaoServer.class, "younger");
  }

  private Tenure operator() {
    return world.tenure(bao.config("")).kubeconfig(proxy.kubeconfig("operator"));
  }

  private void startOperator() {
    tenure = world.start(operator());
  }

  private GuestIdentityGrant.Status applied(String guest) {
    bao.grant("acme", guest, guest, "");
    return bao.granted("acme", guest, "Applied");
  }

  private BaoUser login(GuestIdentityGrant.Status grant, String guest) {
    return bao.user(server, grant.clientCert(), grant.clientKey()).login("guest", "guest-" + guest);
  }
}

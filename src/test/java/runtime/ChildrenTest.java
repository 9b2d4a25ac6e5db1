package runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static runtime.Driver.map;
import static testkit.World.eventually;

import api.PortLease;
import api.SubnetLease;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.autoscaling.v1.Scale;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import kube.Kind;
import support.ApiProxy;
import support.OnEachProvider;
import testkit.KubernetesWorld;
import testkit.TenureTest;
import testkit.World;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/** What {@code own}, {@code apply} and their kin write, and what they leave alone. */
class ChildrenTest {
  private static final String POD =
      "template: {metadata: {labels: {app: web}}, spec: {restartPolicy: %s, containers: [{name: web, image: nginx, resources: {limits: {cpu: 1000m}}%s}]}}";
  private static final String DEPLOYMENT =
      "{metadata: {name: web}, spec: {selector: {matchLabels: {app: web}}, " + POD + "}}";

  @OnEachProvider
  void aChildKeepsOthersFieldsLosesDroppedOnesAndIsWrittenOnlyWhenNeeded(World world) {
    Driver driver = ofMaps(world).start();
    Function<Request, Uni<ConfigMap>> both =
        request -> request.own(map("child", "a", "1", "b", "2"));
    driver.run(both);
    world.patch(
        "acme", ConfigMap.class, "child", "{metadata: {labels: {theirs: x}}, data: {theirs: x}}");
    driver.sees(ConfigMap.class, "child");
    driver.run(both);
    assertThat(world.writes()).hasSize(1);

    world.patch("acme", ConfigMap.class, "child", "data: {b: edited}");
    driver.sees(ConfigMap.class, "child");
    assertThat(driver.run(both).getData()).containsEntry("b", "2");
    world.patch("acme", ConfigMap.class, "child", "metadata: {ownerReferences: null}");
    driver.sees(ConfigMap.class, "child");
    assertThat(driver.run(both).getMetadata().getOwnerReferences()).hasSize(1);
    assertThat(world.writes()).containsExactly("apply configmaps/child", "apply configmaps/child");

    driver.run(request -> request.own(map("child", "a", "1", "c", "3")));
    driver.run(request -> request.own(map("child", "a", "1")));
    ConfigMap child = world.get("acme", ConfigMap.class, "child");
    assertThat(child.getData()).isEqualTo(Map.of("a", "1", "theirs", "x"));
    assertThat(child.getMetadata().getLabels()).containsKey("theirs");

    world.stop(driver.tenure);
    world.writes();
    ofMaps(world).start().run(request -> request.own(map("child", "a", "1")));
    assertThat(world.writes()).as("after a restart").isEmpty();
  }

  @OnEachProvider
  void aStrangersObjectIsTakenOnlyOnRequestAndSetsArePruned(World world) {
    world.create("acme", ConfigMap.class, "theirs", "data: {precious: x}");
    world.create("acme", ConfigMap.class, "bystander", "");
    Driver driver = ofMaps(world);
    driver.builder.owns(SubnetLease.class);
    driver.start();
    ObjectMeta named = new ObjectMetaBuilder().withName("net").build();
    SubnetLease net =
        new SubnetLease(named, new SubnetLease.Spec(null, "db", null, null, null), null);

    assertThatThrownBy(() -> driver.run(request -> request.own(map("theirs", "a", "1"))))
        .hasMessageContaining("ConfigMap theirs exists and is not this object's child");
    assertThat(driver.run(request -> request.adopt(map("theirs", "a", "1"))).getData())
        .containsOnlyKeys("a", "precious");

    ConfigMap generated =
        new ConfigMapBuilder().withNewMetadata().withGenerateName("run-").endMetadata().build();
    List<ConfigMap> children =
        driver.run(
            request ->
                request
                    .create(generated)
                    .call(() -> request.create(generated))
                    .chain(() -> request.children(ConfigMap.class)));
    assertThat(children)
        .extracting(child -> child.getMetadata().getName().replaceAll("-\\w{5}", "-*"))
        .containsExactly("run-*", "run-*", "theirs");

    driver.run(request -> request.ownAll(List.of(map("kept"), net)));
    driver.run(request -> request.ownAll(ConfigMap.class, List.of(map("kept"))));
    assertThat(world.list("acme", ConfigMap.class))
        .extracting(each -> each.getMetadata().getName())
        .filteredOn(name -> !name.equals("kube-root-ca.crt"))
        .containsExactly("bystander", "kept");
    assertThat(world.get("acme", SubnetLease.class, "net").spec().purpose()).isEqualTo("db");

    SubnetLease bare =
        new SubnetLease(named, new SubnetLease.Spec(null, null, null, null, null), null);
    assertThat(driver.run(request -> request.own(bare)).spec().purpose()).isNull();
    assertThatThrownBy(() -> driver.run(request -> request.ownAll(List.of(secret("x")))))
        .hasMessageContaining("needs owns(Secret.class)");
  }

  @OnEachProvider
  void editsAndPatchesAreSentWholeAndOutlastAnApply(World world) {
    world.create(
        "acme",
        ConfigMap.class,
        "shared",
        "{metadata: {labels: {old: x, kept: x}}, data: {a: '1'}}");
    Driver driver = ofMaps(world).start();
    Function<Request, Uni<ConfigMap>> edit =
        request ->
            request
                .get(ConfigMap.class, "shared")
                .map(Optional::orElseThrow)
                .invoke(copy -> copy.getMetadata().getLabels().remove("old"))
                .invoke(copy -> copy.getMetadata().setFinalizers(List.of("example.com/x")))
                .chain(request::apply);

    driver.run(edit);
    driver.run(edit);

    assertThat(world.writes()).containsExactly("patch configmaps/shared");
    ObjectMeta edited = world.get("acme", ConfigMap.class, "shared").getMetadata();
    assertThat(edited.getLabels()).containsKey("kept").doesNotContainKey("old");
    assertThat(edited.getFinalizers()).containsExactly("example.com/x");

    driver.run(
        request ->
            request
                .own(map("child", "a", "1"))
                .chain(child -> request.patch(child, "{\"data\": {\"patched\": \"x\"}}")));
    assertThat(driver.run(request -> request.own(map("child", "b", "2"))).getData())
        .containsOnlyKeys("b", "patched");

    driver.run(
        request ->
            request
                .get(PortLease.class, "a")
                .chain(
                    self ->
                        request
                            .subresource(self.orElseThrow(), "status")
                            .patch(Map.of("status", Map.of("pool", "p")))));
    assertThat(world.get("acme", PortLease.class, "a").status().pool()).isEqualTo("p");
    world.patch("acme", ConfigMap.class, "shared", "metadata: {finalizers: null}");
  }

  @TenureTest
  void workloadsLiveBesideTheirOtherWriters(World world) {
    Driver driver = new Driver(world);
    driver.builder.owns(Deployment.class).owns(Service.class).owns(Job.class).owns(Secret.class);
    driver.start();
    List<HasMetadata> all =
        List.of(
            typed(world, Deployment.class, DEPLOYMENT.formatted("Always", "")),
            typed(
                world,
                Service.class,
                "{metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}"),
            typed(
                world,
                Job.class,
                "{metadata: {name: once}, spec: {" + POD.formatted("Never", "") + "}}"),
            secret("one"));
    PersistentVolumeClaim unwatched =
        typed(
            world,
            PersistentVolumeClaim.class,
            "{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}}");
    Function<Request, Uni<PersistentVolumeClaim>> state =
        request -> request.ownAll(all).chain(() -> request.own(unwatched));
    driver.run(state);
    assertThat(world.writes()).hasSize(5);

    world.patch("acme", PersistentVolumeClaim.class, "data", "spec: {volumeName: disk}");
    world.patch(
        "acme",
        Deployment.class,
        "web",
        "spec: {replicas: 5, template: {metadata: {annotations: {restartedAt: now}}}}");
    driver.sees(Deployment.class, "web");
    driver.run(state);
    assertThat(world.writes()).isEmpty();

    world.patch("acme", Service.class, "web", "spec: {selector: {nothing: matches}}");
    world.patch("acme", Secret.class, "login", "stringData: {password: guessed}");
    driver.sees(Service.class, "web");
    driver.sees(Secret.class, "login");
    driver.run(state);
    assertThat(world.writes()).containsExactly("apply services/web", "apply secrets/login");
    assertThat(world.get("acme", Service.class, "web").getSpec().getSelector())
        .containsOnlyKeys("app");

    Map<String, String> marks =
        world.get("acme", Secret.class, "login").getMetadata().getAnnotations();
    Secret rotated = driver.run(request -> request.own(secret("two")));
    assertThat(rotated.getData()).containsEntry("password", "dHdv");
    assertThat(rotated.getMetadata().getAnnotations())
        .as("tell nothing of the value")
        .isEqualTo(marks);

    Deployment web =
        driver.run(
            request ->
                request.own(
                    typed(
                        world, Deployment.class, DEPLOYMENT.formatted("Always", ", args: [new]"))));
    assertThat(web.getSpec().getReplicas()).isEqualTo(5);
    assertThat(web.getSpec().getTemplate().getMetadata().getAnnotations())
        .containsKey("restartedAt");
    Scale scale =
        driver.run(
            request ->
                request
                    .subresource(web, "scale")
                    .patch(Map.of("spec", Map.of("replicas", 2)))
                    .chain(() -> request.subresource(web, "scale").get(Scale.class)));
    assertThat(scale.getSpec().getReplicas()).isEqualTo(2);

    world.delete("acme", PortLease.class, "a");
    eventually(() -> assertThat(world.find("acme", Deployment.class, "web")).isEmpty());
  }

  /** Release 0.1.0 created a child by POST, under the same field manager. */
  @TenureTest
  void aChildOfTheFirstReleaseCarriesOnAndLosesWhatIsDropped(World world) {
    Driver driver = new Driver(world);
    ObjectNode old = world.yaml(DEPLOYMENT.formatted("Always", ", env: [{name: OLD, value: x}]"));
    old.withObject("/metadata/labels").put("dropped", "x");
    old.withArray("/metadata/ownerReferences")
        .add(
            world.yaml(
                "{apiVersion: socialweb.computer/v1alpha1, kind: PortLease, name: a, controller: true, uid: "
                    + driver.owner.uid()
                    + "}"));
    String url = world.collection("acme", Kind.of(Deployment.class));
    JsonNode created =
        world.admin().send(HttpMethod.POST, url + "?fieldManager=socialweb.computer%2Fdriver", old);
    world.patch(
        "acme", Deployment.class, "web", "{metadata: {labels: {theirs: x}}, spec: {replicas: 3}}");
    driver.builder.owns(Deployment.class);
    driver.start();
    Deployment same =
        typed(
            world,
            Deployment.class,
            DEPLOYMENT.formatted("Always", ", env: [{name: OLD, value: x}]"));

    Deployment carried = driver.run(request -> request.own(same));

    assertThat(carried.getMetadata().getLabels()).containsOnlyKeys("theirs");
    assertThat(carried.getSpec().getReplicas()).isEqualTo(3);
    assertThat(Json.tree(carried).at("/spec/template"))
        .as("no rollout")
        .isEqualTo(
            Json.tree(Json.MAPPER.treeToValue(created, Deployment.class)).at("/spec/template"));
    Deployment next =
        driver.run(
            request ->
                request.own(typed(world, Deployment.class, DEPLOYMENT.formatted("Always", ""))));
    assertThat(next.getSpec().getTemplate().getSpec().getContainers().get(0).getEnv()).isEmpty();
    assertThat(world.writes())
        .containsExactly("patch deployments/web", "apply deployments/web", "apply deployments/web");
  }

  @TenureTest
  void aCacheThatIsBehindNeitherTakesAStrangersObjectNorMissesADeletion(World world) {
    Driver driver = ofMaps(world);
    ApiProxy proxy = world.closing(new ApiProxy(((KubernetesWorld) world).plane()));
    proxy.when(seen -> seen.isWatch() && seen.has("/configmaps"), neverAnswered -> {});
    driver.tenure.kubeconfig(proxy.kubeconfig("admin"));
    driver.start().run(request -> request.ownAll(List.of(map("replaced"), map("deleted"))));
    world.delete("acme", ConfigMap.class, "deleted");
    world.delete("acme", ConfigMap.class, "replaced");

    for (String name : List.of("unseen", "replaced")) {
      world.create("acme", ConfigMap.class, name, "data: {a: precious}");
      assertThatThrownBy(() -> driver.run(request -> request.own(map(name, "a", "ours"))))
          .hasMessageContaining("is not this object's child");
      assertThat(world.get("acme", ConfigMap.class, name).getData()).containsEntry("a", "precious");
    }
    driver.run(request -> request.own(map("deleted", "a", "again")));

    assertThat(world.get("acme", ConfigMap.class, "deleted").getData()).containsEntry("a", "again");
    assertThat(world.writes())
        .hasSameSizeAs(proxy.seen(seen -> seen.isWrite() && seen.has("/configmaps")));
  }

  private static Driver ofMaps(World world) {
    Driver driver = new Driver(world);
    driver.builder.owns(Watch.of(ConfigMap.class).in("maps"));
    return driver;
  }

  private static Secret secret(String password) {
    return new SecretBuilder()
        .withNewMetadata()
        .withName("login")
        .endMetadata()
        .addToStringData("password", password)
        .build();
  }

  private static <R> R typed(World world, Class<R> type, String yaml) {
    return Json.MAPPER.treeToValue(world.yaml(yaml), type);
  }
}

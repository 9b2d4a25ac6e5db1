package metrics.history;

import static org.assertj.core.api.Assertions.assertThat;

import kube.Key;
import kube.client.ObjectVersion;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import plane.Admin;
import util.Json;

/** The one rule by which any controller's object is listed. */
class StatusHealthTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {}                                                                      | SETTLED |
          {conditions: [{type: Ready, status: "True", reason: Fine}]}             | SETTLED |
          {conditions: [{type: Ready, status: "False", reason: Slow, message: m}]} | WAITING | Slow: m
          {conditions: [{type: Ready, status: Unknown}]}                          | WAITING | Ready: the condition Ready is Unknown
          {conditions: [{type: Ready, status: "False", reason: BackOff, message: m}]} | FAILING | BackOff: m
          {conditions: [{type: Ready, status: "False", reason: Stopped, message: m}]} | SETTLED | Stopped: m
          {phase: Failed, conditions: [{type: Ready, status: "False", reason: No, message: m}]} | FAILING | No: m
          {conditions: [{type: Applied, status: "False", reason: Pending, message: m}]} | WAITING | Pending: m
          {conditions: [{type: Available, status: "False"}, {type: Ready, status: "True"}]} | SETTLED |
          {conditions: [{type: Ready, status: "True"}, {type: Degraded, status: "True", reason: Half, message: m}]} | FAILING | Half: m
          {conditions: [{type: Failed, status: "False"}, {type: Synced, status: Unknown}]} | SETTLED |
          {conditions: [{type: Synced, status: "False", reason: Drift, message: m}]} | FAILING | Drift: m
          {phase: Pending}                                                        | WAITING | Pending: status.phase says so
          {phase: {a: 1}, conditions: [null, 7, [], {type: [Ready], status: false}]} | SETTLED |
          {conditions: {type: Ready, status: "False"}}                            | SETTLED |
          [Failed]                                                                | SETTLED |
          """)
  void aStatusSaysHowItsObjectFares(String status, Health.State state, String reason) {
    byte[] json = Json.bytes(Admin.manifests("spec: {status: x}\nstatus: " + status).get(0));
    ObjectVersion object = new ObjectVersion(Key.of("acme", "a"), "uid", "1", 1, false, json);

    assertThat(object.health()).isEqualTo(new Health(state, reason == null ? "" : reason));
  }
}

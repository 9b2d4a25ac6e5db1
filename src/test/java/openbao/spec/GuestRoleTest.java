package openbao.spec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import api.GuestIdentityGrant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import plane.Admin;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/** Other tests get their roles from {@link #role}. */
public class GuestRoleTest {
  /** A valid grant's role, after these fields of its spec are replaced. */
  public static GuestRole role(String changes) {
    ObjectNode grant =
        Admin.manifests(
                "spec: {computeVMRef: {name: build-7}, entity: guest-build-7, api: artifact-store,"
                    + " actx: team-blue}")
            .get(0);
    grant.withObjectProperty("spec").setAll(Admin.manifests(changes).get(0));
    return GuestRole.of(Json.MAPPER.treeToValue(grant, GuestIdentityGrant.class));
  }

  @Test
  void theRoleIsNamedAfterTheEntityAndTheAudience() {
    assertThat(role("{scopes: [write, read], claims: [{name: tier, value: 'go\"ld'}]}"))
        .isEqualTo(
            new GuestRole(
                "guest-build-7",
                "guest-build-7-fd6a2ea342981c02",
                "api://artifact-store?actx=team-blue",
                "{\"actx\":\"team-blue\",\"api\":\"artifact-store\",\"computevm\":\"build-7\","
                    + "\"scope\":\"read write\",\"tier\":\"go\\\"ld\"}"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {computeVMRef: null} | spec.computeVMRef.name is required
          {computeVMRef: {name: ../x}} | spec.computeVMRef.name must be
          {entity: guest-other} | spec.entity must be guest-build-7
          {api: 'a?actx=b'} | spec.api must be
          {actx: 'a&b'} | spec.actx must be
          {scopes: [ok, 'two words']} | spec.scopes[1] must be
          {claims: [{name: computevm, value: x}]} | spec.claims[0].name is reserved
          {claims: [{name: sub, value: x}]} | spec.claims[0].name is reserved
          {claims: [{name: 7up}]} | spec.claims[0].name must be
          {claims: [{name: a}, {name: a}]} | spec.claims[1].name is given twice
          {claims: [{name: a, value: '{{identity.entity.id}}'}]} | spec.claims[0].value must hold
          """)
  void aBadGrantIsRefusedByItsField(String changes, String refusal) {
    assertThatThrownBy(() -> role(changes)).hasMessageContaining(refusal);
  }

  @Test
  void sizesAreLimited() {
    assertThatThrownBy(() -> role("{scopes: [" + "a,".repeat(33) + "]}"))
        .hasMessageContaining("spec.scopes has more than 32");
    assertThatThrownBy(() -> role("{claims: [{name: a, value: " + "é".repeat(513) + "}]}"))
        .hasMessageContaining("longer than 1 KiB");
    assertThatThrownBy(() -> role("{computeVMRef: {name: " + "a".repeat(59) + "}}"))
        .hasMessageContaining("at most 58");
  }
}

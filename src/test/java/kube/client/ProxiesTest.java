package kube.client;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import util.Json;

class ProxiesTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          api.example.com | ''                              | true
          localhost       | ''                              | false
          127.1.2.3       | ''                              | false
          ::1             | ''                              | false
          api.example.com | *                               | false
          API.example.com | other , Example.com             | false
          example.com     | example.com                     | false
          example.com     | .example.com                    | true
          api.example.com | *.example.com                   | false
          badexample.com  | example.com                     | true
          api.example.com | example.com:6443                | false
          api.example.com | example.com:443                 | true
          192.0.2.7       | 192.0.2.0/24                    | false
          192.0.2.7       | 192.0.2.9/24                    | false
          192.0.2.7       | 192.0.2.7:6443                  | false
          192.0.2.7       | 192.0.2.8,2.7,2001:db8::/32,,   | true
          2001:db8::7     | 2001:db8::/32                   | false
          2001:db8::7     | [2001:db8::7]:6443              | false
          2001:db8::7     | 2001:db8::8                     | true
          """)
  void theEnvironmentsExceptionsFollowGo(String host, String exceptions, boolean proxied) {
    KubeconfigEntry none = new KubeconfigEntry("none", Json.object(), Path.of(""));
    Map<String, String> environment = Map.of("HTTPS_PROXY", "proxy.test", "no_proxy", exceptions);

    Proxies proxies = new Proxies(new Kubeconfig(null, environment, "", none, none));

    assertThat(proxies.to(true, host, 6443) != null).isEqualTo(proxied);
    assertThat(proxies.to(false, host, 6443)).isNull();
  }
}

package settings;

import io.vertx.core.net.HostAndPort;
import tools.jackson.databind.annotation.JsonSerialize;
import tools.jackson.databind.ser.std.ToStringSerializer;

/** A host and port to listen on. Port 0 lets the system choose. */
@JsonSerialize(using = ToStringSerializer.class)
public record Address(String host, int port) {
  public static Address parse(String text) {
    String authority = text.startsWith(":") ? "0.0.0.0" + text : text;
    HostAndPort parsed = HostAndPort.parseAuthority(authority, -1);
    if (parsed == null || parsed.port() < 0 || parsed.host().isEmpty()) {
      throw new SettingsException(
          "", "\"" + text + "\" is not an address; write host:port, such as 127.0.0.1:8080");
    }
    return new Address(parsed.host().replace("[", "").replace("]", ""), parsed.port());
  }

  @Override
  public String toString() {
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
  }
}

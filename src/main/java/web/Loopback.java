package web;

import io.netty.util.NetUtil;
import io.vertx.core.MultiMap;
import io.vertx.core.net.HostAndPort;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/** Decides who may see what names a tenant. It never asks DNS. */
final class Loopback {
  private Loopback() {}

  /**
   * The peer must be on this machine, and not a proxy that says it speaks for another. The Host
   * header must say loopback too, or a web site could point its own name at 127.0.0.1 and have a
   * local browser read the answers.
   */
  static boolean admits(String peer, @Nullable HostAndPort authority, MultiMap headers) {
    return isLoopback(peer)
        && authority != null
        && (authority.host().equalsIgnoreCase("localhost") || isLoopback(authority.host()))
        && !headers.contains("forwarded")
        && !headers.contains("x-forwarded-for");
  }

  private static boolean isLoopback(String literal) {
    InetAddress address = NetUtil.createInetAddressFromIpAddressString(literal);
    return address != null && address.isLoopbackAddress();
  }
}

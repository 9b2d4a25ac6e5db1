package ledger;

import alloc.policy.HostUse;
import alloc.policy.Pool;
import alloc.values.Block;
import inet.ipaddr.IPAddressNetwork.IPAddressGenerator;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.channels.DatagramChannel;
import java.nio.channels.NetworkChannel;
import java.nio.channels.SocketChannel;
import java.util.List;
import org.jspecify.annotations.Nullable;
import settings.Cidr;
import settings.PortSettings;
import settings.PortSettings.PortPool;

/** Finds out what this host uses: its interfaces' networks, and ports that cannot be bound. */
final class HostProbe implements HostUse {
  private @Nullable List<Block> networks;

  @Override
  public void forget() {
    networks = null;
  }

  @Override
  public @Nullable Block overlapping(Pool pool, Block value) {
    if (pool.rules() instanceof PortPool ports) {
      return canBind(ports, value.first().intValue()) ? null : value;
    }
    try {
      networks = networks == null ? readNetworks() : networks;
    } catch (SocketException unknown) {
      // Nothing is known to be free, so the pool waits for the next check.
      return pool.blocks().get(0);
    }
    for (Block network : networks) {
      if (network.overlaps(value)) {
        return network;
      }
    }
    return null;
  }

  private static List<Block> readNetworks() throws SocketException {
    return NetworkInterface.networkInterfaces()
        .flatMap(device -> device.getInterfaceAddresses().stream())
        .map(
            address ->
                new IPAddressGenerator()
                    .from(
                        address.getAddress().getAddress(), (int) address.getNetworkPrefixLength()))
        .map(address -> Block.of(new Cidr(address.toPrefixBlock())))
        .toList();
  }

  /** The socket never listens, so whoever has the port sees nothing of the trial. */
  private static boolean canBind(PortPool pool, int port) {
    InetSocketAddress address = new InetSocketAddress(pool.host(), port);
    StandardProtocolFamily family =
        pool.host().contains(":") ? StandardProtocolFamily.INET6 : StandardProtocolFamily.INET;
    boolean tcp = pool.protocol() == PortSettings.Protocol.TCP;
    try (NetworkChannel trial = tcp ? SocketChannel.open(family) : DatagramChannel.open(family)) {
      trial.setOption(StandardSocketOptions.SO_REUSEADDR, false).bind(address);
      return true;
    } catch (IOException | UnsupportedOperationException unusable) {
      return false;
    }
  }
}

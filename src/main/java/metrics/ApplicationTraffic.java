package metrics;

import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.eventbus.DeliveryContext;
import io.vertx.core.eventbus.Message;
import io.vertx.core.eventbus.ReplyException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;

/**
 * Counts what the host application sends on its event bus, from an interceptor on each side that
 * reads no body and changes no message. Its addresses may name tenants and be without number, so
 * they reach no registry, and only so many are counted one by one. Safe from any thread.
 */
final class ApplicationTraffic {
  static final int MAX_ADDRESSES = 200;
  private static final int LONGEST_ADDRESS = 300;
  private static final String OTHERS = "(other addresses)";

  /** Vert.x makes an address like this for the reply to each request. */
  private static final String REPLY = "__vertx.reply.";

  private record Request(AddressMeters meters, long sent) {}

  private final Vertx vertx;
  private final InstantSource clock;
  private final ToIntFunction<String> consumers;
  private final Predicate<String> countedElsewhere;
  private final Map<String, AddressMeters> addresses = new ConcurrentHashMap<>();
  private final Map<String, Request> byReplyAddress = new ConcurrentHashMap<>();
  private final AddressMeters others;
  private final Handler<DeliveryContext<Object>> outbound = this::sending;
  private final Handler<DeliveryContext<Object>> inbound = this::delivering;
  private volatile boolean crowded;

  /** Interceptors hear of no timeout or missing consumer; {@code consumers} tells of both. */
  ApplicationTraffic(
      Vertx vertx,
      InstantSource clock,
      ToIntFunction<String> consumers,
      Predicate<String> countedElsewhere) {
    this.vertx = vertx;
    this.clock = clock;
    this.consumers = consumers;
    this.countedElsewhere = countedElsewhere;
    others = new AddressMeters(OTHERS, false, clock);
    vertx.eventBus().addInboundInterceptor(inbound).addOutboundInterceptor(outbound);
  }

  void close() {
    vertx.eventBus().removeOutboundInterceptor(outbound).removeInboundInterceptor(inbound);
  }

  Stream<AddressMeters> all() {
    return Stream.concat(
        addresses.values().stream(), Stream.of(others).filter(meters -> meters.messages() > 0));
  }

  /** Ends the requests that have timed out, and forgets addresses that are idle or in the way. */
  void tick() {
    byReplyAddress.keySet().forEach(this::failIfAbandoned);
    others.tick();
    // The quietest make room, so that a busy address soon has a row however many came before it.
    int spare = crowded ? MAX_ADDRESSES / 4 : 0;
    crowded = false;
    record Use(String address, long messages, boolean awaited) {}
    List<Use> uses = new ArrayList<>();
    addresses.forEach(
        (address, meters) -> {
          meters.listeners(consumers.applyAsInt(address));
          meters.tick();
          uses.add(new Use(address, meters.messages(), meters.backlog() > 0));
        });
    uses.sort(Comparator.comparingLong(Use::messages));
    for (Use use : uses) {
      if (!use.awaited() && (spare-- > 0 || use.messages() == 0)) {
        addresses.remove(use.address());
      }
    }
  }

  private void sending(DeliveryContext<Object> delivery) {
    String address = delivery.message().address();
    String replyAddress = delivery.message().replyAddress();
    if (address.startsWith(REPLY) || countedElsewhere.test(address)) {
      delivery.next();
      return;
    }
    AddressMeters meters = metersOf(address);
    if (replyAddress != null) {
      meters.admit(Integer.MAX_VALUE);
      byReplyAddress.put(replyAddress, new Request(meters, System.nanoTime()));
    } else if (meters.equals(others) || vertx.isClustered()) {
      meters.count();
    } else {
      meters.listeners(consumers.applyAsInt(address));
      if (delivery.send()) {
        meters.sending();
      } else {
        meters.publishing();
      }
    }
    delivery.next();
    if (replyAddress != null) {
      failIfAbandoned(replyAddress);
    }
  }

  private void delivering(DeliveryContext<Object> delivery) {
    Message<Object> message = delivery.message();
    Request request = byReplyAddress.remove(message.address());
    AddressMeters meters = addresses.get(message.address());
    if (request != null) {
      request
          .meters()
          .answered(System.nanoTime() - request.sent(), delivery.body() instanceof ReplyException);
    } else if (meters != null) {
      meters.consuming();
      if (message.replyAddress() == null) {
        meters.delivered();
      }
    }
    delivery.next();
  }

  /** A request that has failed without a reply no longer listens for one. */
  private void failIfAbandoned(String replyAddress) {
    Request request =
        consumers.applyAsInt(replyAddress) == 0 ? byReplyAddress.remove(replyAddress) : null;
    if (request != null) {
      request.meters().answered(System.nanoTime() - request.sent(), true);
    }
  }

  private AddressMeters metersOf(String address) {
    AddressMeters known = addresses.get(address);
    if (known != null) {
      return known;
    } else if (address.length() > LONGEST_ADDRESS) {
      return others;
    } else if (addresses.size() >= MAX_ADDRESSES) {
      crowded = true;
      return others;
    }
    return addresses.computeIfAbsent(address, any -> new AddressMeters(address, false, clock));
  }
}

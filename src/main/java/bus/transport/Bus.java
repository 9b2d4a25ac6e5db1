package bus.transport;

import bus.BusyException;
import bus.Caller;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.eventbus.DeliveryOptions;
import io.vertx.core.eventbus.Message;
import io.vertx.core.eventbus.MessageCodec;
import io.vertx.core.eventbus.MessageConsumer;
import java.time.Duration;
import java.util.function.Supplier;
import metrics.AddressMeters;
import metrics.BusMeters;
import metrics.Meters;

/** One Tenure's corner of the event bus: its own addresses and codec, never leaving the JVM. */
public final class Bus {
  /** The most requests to one address that may await their reply. */
  public static final int MAX_IN_FLIGHT = 10_000;

  /** Where a run's subscription keeps its caller. Mutiny is dropping the methods for strings. */
  private static final Object CALLER = Caller.HEADER;

  private final Vertx vertx;
  private final String prefix;
  private final long timeoutMillis;
  private final String codec;
  private final BusMeters traffic = new BusMeters();

  /** The name keeps two instances in one Vert.x apart; it prefixes every address. */
  public Bus(Vertx vertx, String name, Duration timeout) {
    this.vertx = vertx;
    this.prefix = name + ".";
    this.codec = prefix + "codec";
    this.timeoutMillis = timeout.toMillis();
  }

  /** The full address, as metrics show it. */
  public String address(String topic) {
    return prefix + topic;
  }

  /** Registers the codec. It fails if another deployed instance has this name. */
  public void open() {
    vertx.eventBus().registerCodec(new ByReference(codec));
  }

  /** Exports the traffic of every address from now on. */
  public void reportTo(Meters meters) {
    meters.observe(traffic);
  }

  public void close() {
    vertx.eventBus().unregisterCodec(codec);
  }

  /**
   * Sends a request on subscription. It fails with {@link BusyException} past {@link
   * #MAX_IN_FLIGHT}, because a slow consumer would queue without limit.
   */
  public <R> Uni<R> request(String topic, Object message, Class<R> replyType) {
    String address = address(topic);
    AddressMeters meters = traffic.at(address);
    return Uni.createFrom()
        .emitter(
            out -> {
              if (!meters.admit(MAX_IN_FLIGHT)) {
                out.fail(new BusyException(address));
                return;
              }
              DeliveryOptions options = options();
              // A reconcile that has left its Vert.x context must not pass for the host.
              if (out.context().contains(CALLER)) {
                Supplier<Caller.Reconcile> caller = out.context().get(CALLER);
                caller.get().labelling(options);
              }
              long began = System.nanoTime();
              Future<Message<Object>> sent;
              try {
                sent = vertx.eventBus().request(address, message, options);
              } catch (IllegalArgumentException noCodec) {
                sent = Future.failedFuture(new IllegalStateException("Tenure is not deployed"));
              }
              sent.onComplete(
                  (reply, failure) -> {
                    meters.answered(System.nanoTime() - began, failure != null);
                    if (failure == null) {
                      out.complete(replyType.cast(reply.body()));
                    } else {
                      out.fail(failure);
                    }
                  });
            });
  }

  /** Answers a request that {@link #consume} delivered. */
  public void reply(Message<?> request, Object answer) {
    request.reply(answer, options());
  }

  public void publish(String topic, Object message) {
    String address = address(topic);
    traffic.at(address).publishing();
    vertx.eventBus().publish(address, message, options());
  }

  /** Consumes an address on the calling verticle's context, until that is undeployed. */
  public <M> MessageConsumer<M> consume(String topic, Handler<Message<M>> handler) {
    AddressMeters meters = traffic.at(address(topic));
    MessageConsumer<M> consumer =
        vertx
            .eventBus()
            .localConsumer(
                address(topic),
                message -> {
                  if (!message.isSend()) {
                    meters.delivered();
                  }
                  handler.handle(message);
                });
    traffic.consumedBy(address(topic), consumer::isRegistered);
    return consumer;
  }

  /** What is published from subscription on, delivered on the subscriber's context. */
  public <M> Multi<M> messages(String topic, Class<M> type) {
    return Multi.createFrom()
        .emitter(
            out -> {
              MessageConsumer<Object> consumer =
                  consume(topic, message -> out.emit(type.cast(message.body())));
              consumer.endHandler(end -> out.complete());
              out.onTermination(consumer::unregister);
            });
  }

  /** Fresh each time: interceptors write into a message's headers. */
  private DeliveryOptions options() {
    return new DeliveryOptions()
        .setCodecName(codec)
        .setLocalOnly(true)
        .setSendTimeout(timeoutMillis);
  }

  /** Messages are immutable and local, so the receiver gets the very object. */
  private record ByReference(String name) implements MessageCodec<Object, Object> {
    @Override
    public Object transform(Object message) {
      return message;
    }

    @Override
    public void encodeToWire(Buffer buffer, Object message) {
      throw new UnsupportedOperationException("Tenure's messages never leave the JVM");
    }

    @Override
    public Object decodeFromWire(int position, Buffer buffer) {
      throw new UnsupportedOperationException("Tenure's messages never leave the JVM");
    }

    @Override
    public byte systemCodecID() {
      return -1;
    }
  }
}

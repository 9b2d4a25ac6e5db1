package cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.IThrowableProxy;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.encoder.EncoderBase;
import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;
import org.slf4j.event.KeyValuePair;
import tools.jackson.databind.node.ObjectNode;
import util.Json;

/** Writes log entries in which a tenant's text can neither forge a line nor drive a terminal. */
final class LogEncoder extends EncoderBase<ILoggingEvent> {
  private final Format format;

  LogEncoder(Format format) {
    this.format = format;
  }

  @Override
  public byte[] encode(ILoggingEvent event) {
    return ((format == Format.JSON ? json(event) : text(event)) + "\n").getBytes(UTF_8);
  }

  private static String text(ILoggingEvent event) {
    StringBuilder line = new StringBuilder();
    line.append(time(event)).append(' ').append(event.getLevel()).append(' ');
    line.append(event.getFormattedMessage());
    for (KeyValuePair pair : pairs(event)) {
      line.append(' ').append(pair.key).append("=\"").append(pair.value).append('"');
    }
    String first = Terminal.plain(line.toString());
    return event.getThrowableProxy() == null
        ? first
        : first
            + trace(event)
                .lines()
                .map(frame -> "\n  " + Terminal.plain(frame.replace("\t", "  ")))
                .collect(Collectors.joining());
  }

  private static String json(ILoggingEvent event) {
    ObjectNode entry =
        Json.object()
            .put("time", time(event))
            .put("level", event.getLevel().toString())
            .put("logger", event.getLoggerName())
            .put("message", event.getFormattedMessage());
    pairs(event).forEach(pair -> entry.put(pair.key, String.valueOf(pair.value)));
    if (event.getThrowableProxy() != null) {
      entry.put("stack", trace(event));
    }
    return Terminal.json().writeValueAsString(entry);
  }

  private static String time(ILoggingEvent event) {
    return Instant.ofEpochMilli(event.getTimeStamp()).toString();
  }

  private static List<KeyValuePair> pairs(ILoggingEvent event) {
    return requireNonNullElse(event.getKeyValuePairs(), List.of());
  }

  private static String trace(ILoggingEvent event) {
    IThrowableProxy thrown = event.getThrowableProxy();
    return thrown == null ? "" : ThrowableProxyUtil.asString(thrown);
  }

  @Override
  public byte[] headerBytes() {
    return new byte[0];
  }

  @Override
  public byte[] footerBytes() {
    return new byte[0];
  }
}

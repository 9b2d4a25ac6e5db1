package support;

import static java.util.Objects.requireNonNullElse;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.slf4j.LoggerFactory;

/** Collects what is logged in this JVM until it is closed. */
public final class Logs extends AppenderBase<ILoggingEvent> implements AutoCloseable {
  private final ch.qos.logback.classic.Logger root =
      (ch.qos.logback.classic.Logger) LoggerFactory.getLogger("ROOT");
  private final Queue<ILoggingEvent> events = new ConcurrentLinkedQueue<>();

  public Logs() {
    start();
    root.addAppender(this);
  }

  public List<String> all() {
    return lines(Level.TRACE);
  }

  public List<String> warnings() {
    return lines(Level.WARN);
  }

  private List<String> lines(Level least) {
    return events.stream()
        .filter(event -> event.getLevel().isGreaterOrEqual(least))
        .map(
            event ->
                event.getFormattedMessage()
                    + " "
                    + requireNonNullElse(event.getKeyValuePairs(), ""))
        .toList();
  }

  @Override
  protected void append(ILoggingEvent event) {
    events.add(event);
  }

  @Override
  public void close() {
    root.detachAppender(this);
  }
}

package cli;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.ConsoleAppender;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Option;

/** The command's log options. The library ships no log configuration. */
final class LogOptions {
  @Option(names = "--debug", description = "Log every run and retry.")
  private boolean debug;

  @Option(
      names = "--log-format",
      paramLabel = "FORMAT",
      description = "text (the default), or json for one object a line.")
  private Format format = Format.TEXT;

  void apply() {
    LoggerContext context = (LoggerContext) LoggerFactory.getILoggerFactory();
    context.reset();
    ConsoleAppender<ILoggingEvent> console = new ConsoleAppender<>();
    console.setContext(context);
    console.setTarget("System.err");
    console.setEncoder(new LogEncoder(format));
    console.start();
    context.getLogger(Logger.ROOT_LOGGER_NAME).addAppender(console);
    context.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(debug ? Level.DEBUG : Level.INFO);
    // At debug level these libraries print headers, which hold tokens.
    context.getLogger("io").setLevel(Level.WARN);
    // Vert.x registers an address's gauges anew for each consumer, which Micrometer warns of.
    context.getLogger("io.micrometer").setLevel(Level.ERROR);
    context.getLogger("io.fabric8").setLevel(Level.OFF);
  }
}

package dev.millrace.cli.serve;

import java.io.PrintWriter;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogManager;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;

/** Writes each log record as one line. */
public final class LogLines extends Handler {
  /** gRPC warns of every bad client, with a stack trace. A logger is kept only while it is held. */
  private static final Logger GRPC = Logger.getLogger("io.grpc");

  private final PrintWriter err;

  private LogLines(PrintWriter err) {
    this.err = err;
    setFormatter(new SimpleFormatter());
  }

  /** Sends the process's log there, unless the user has configured logging. */
  public static void install(PrintWriter err) {
    if (System.getProperty("java.util.logging.config.file") == null) {
      LogManager.getLogManager().reset();
      Logger.getLogger("").addHandler(new LogLines(err));
      GRPC.setLevel(Level.SEVERE);
    }
  }

  @Override
  public void publish(LogRecord record) {
    Instant time = record.getInstant().truncatedTo(ChronoUnit.SECONDS);
    String text = getFormatter().formatMessage(record);
    if (record.getThrown() != null) {
      text += " (" + record.getThrown() + ")";
    }
    err.println(time + " " + record.getLevel().getName() + " " + oneLine(text));
    flush();
  }

  /** Names come from clients and files, and must not forge lines or steer a terminal. */
  static String oneLine(String text) {
    return text.replaceAll("[\\p{Cc}\\u2028\\u2029]+", " ");
  }

  @Override
  public void flush() {
    err.flush();
  }

  @Override
  public void close() {
    flush();
  }
}

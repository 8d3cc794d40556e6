package dev.millrace.fuzz;

import java.io.IOException;

/** Makes one input from a script, and gives it to a reader. */
interface Target {
  void run(Script script) throws IOException;
}

package dev.millrace.runtime;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.host.HostTensor;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The steps that compute one computation, for arguments of certain shapes. It is immutable. */
final class Plan {
  private final Instruction body;
  private final @Nullable HostTensor[] constants;
  private final int[] arguments;
  private final int[] results;
  private final List<String> resultNames;

  /**
   * Creates a plan.
   *
   * @param constants the slots as each run starts
   * @param arguments the slot of each argument, or -1 if it is not used
   */
  Plan(
      Instruction body,
      @Nullable HostTensor[] constants,
      int[] arguments,
      int[] results,
      List<String> resultNames) {
    this.body = body;
    this.constants = constants;
    this.arguments = arguments;
    this.results = results;
    this.resultNames = resultNames;
  }

  /** Consumes one reference to each argument, and returns one reference to each result. */
  HostTensor[] execute(Run run, HostTensor[] values, boolean resultsEscape) {
    @Nullable HostTensor[] slots = constants.clone();
    for (int i = 0; i < arguments.length; i++) {
      if (arguments[i] >= 0) {
        slots[arguments[i]] = values[i];
      } else {
        Frame.drop(values[i]);
      }
    }
    var frame = new Frame(run, slots, resultsEscape);
    body.run(frame);
    HostTensor[] outputs = new HostTensor[results.length];
    for (int i = 0; i < outputs.length; i++) {
      if (!frame.isLive(results[i])) {
        throw invalid(
            "'%s' has no value, because it is on a branch that was not taken.", resultNames.get(i));
      }
      outputs[i] = frame.get(results[i]);
      outputs[i].hold();
    }
    for (int slot : results) {
      frame.release(slot);
    }
    return outputs;
  }
}

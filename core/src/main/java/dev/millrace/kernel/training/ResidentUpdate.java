package dev.millrace.kernel.training;

import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Offloader;
import dev.millrace.kernel.Offloader.Input;
import dev.millrace.kernel.Offloader.PureOp;
import dev.millrace.kernel.array.Combiner;
import dev.millrace.kernel.state.ResidentVariables;
import dev.millrace.kernel.state.ResidentVariables.Gatherer;
import dev.millrace.kernel.state.ResidentVariables.Scatterer;
import dev.millrace.ops.Chain;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An {@link Update} on an accelerator, which computes new values and leaves the old ones alone. */
final class ResidentUpdate {
  /** How a sparse update takes its rows out of the variables, and puts them back. */
  private record Rows(Gatherer gatherer, Scatterer scatterer) {}

  private final OptimizerInputs roles;
  private final int[] operands;
  private final int readCount;
  private final List<HostTensor> constants;
  private final PureOp chain;
  private final @Nullable Rows rows;

  private ResidentUpdate(
      OptimizerInputs roles,
      Update update,
      List<HostTensor> constants,
      PureOp chain,
      @Nullable Rows rows) {
    this.roles = roles;
    this.operands = update.operands();
    this.readCount = update.reads().size();
    this.constants = constants;
    this.chain = chain;
    this.rows = rows;
  }

  /** Returns null if the node has no accelerator that can run the update. */
  static @Nullable ResidentUpdate of(KernelSetup setup, OptimizerInputs roles, Update update) {
    Offloader offloader = setup.offloader();
    DType dtype = setup.inputType(roles.gradient());
    if (offloader == null || !dtype.isFloating()) {
      return null;
    }
    UpdateChain form = UpdateChain.of(update);
    Rows rows = roles.isSparse() ? rows(setup, dtype, setup.inputType(roles.indices())) : null;
    if (form == null || (roles.isSparse() && rows == null)) {
      return null;
    }
    List<Input> inputs = new ArrayList<>();
    for (int read : Arrays.copyOf(update.operands(), update.reads().size())) {
      inputs.add(read < roles.variables() ? Input.varying(dtype) : Input.of(setup, read));
    }
    form.constants().forEach(constant -> inputs.add(Input.of(constant)));
    PureOp chain = offloader.prepare(Chain.OP, form.chain().attributes(Shape.scalar()), inputs);
    return chain == null ? null : new ResidentUpdate(roles, update, form.constants(), chain, rows);
  }

  private static @Nullable Rows rows(KernelSetup setup, DType dtype, DType index) {
    Gatherer gatherer = ResidentVariables.gatherer(setup, dtype, index, 0);
    Scatterer scatterer = ResidentVariables.scatterer(setup, Combiner.UPDATE, dtype, index);
    return gatherer == null || scatterer == null ? null : new Rows(gatherer, scatterer);
  }

  /** A row that is named twice has to be updated twice in turn, which only the CPU does. */
  boolean accepts(KernelCall call) {
    if (rows == null) {
      return true;
    }
    long[] sorted = call.input(roles.indices()).toLongs().clone();
    Arrays.sort(sorted);
    for (int i = 1; i < sorted.length; i++) {
      if (sorted[i] == sorted[i - 1]) {
        return false;
      }
    }
    return true;
  }

  /** Replaces each of the variables' values that the update sets. */
  void apply(KernelCall call, HostTensor[] values) {
    HostTensor[] inputs = new HostTensor[readCount + constants.size()];
    for (int i = 0; i < inputs.length; i++) {
      inputs[i] = i < readCount ? read(call, values, operands[i]) : constants.get(i - readCount);
    }
    HostTensor[] results = chain.run(call, inputs);
    for (int i = 0; i < results.length; i++) {
      int set = operands[readCount + i];
      values[set] =
          rows == null
              ? results[i]
              : rows.scatterer.scatter(call, values[set], call.input(roles.indices()), results[i]);
    }
  }

  private HostTensor read(KernelCall call, HostTensor[] values, int input) {
    if (input >= values.length) {
      return call.input(input);
    }
    return rows == null
        ? values[input]
        : rows.gatherer.gather(call, values[input], call.input(roles.indices()));
  }
}

package dev.millrace.simd;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * All that a generated loop computes.
 *
 * @param name appears in stack traces and profiles
 * @param uniform has bit {@code i} set if input {@code i} is one float for all elements
 * @param direct whether the loop takes its operands as parameters, and not in arrays
 */
record Formula(String name, List<Term> inputs, int uniform, List<Term> outputs, boolean direct) {
  boolean isUniform(int operand) {
    return operand < inputs.size() && (uniform >> operand & 1) != 0;
  }

  int operandCount() {
    return inputs.size() + outputs.size();
  }

  /** Returns an input, or an output: they are numbered after the inputs. */
  Term operand(int index) {
    return index < inputs.size() ? inputs.get(index) : outputs.get(index - inputs.size());
  }

  /** Returns every term that the outputs need, each after its operands. */
  List<Term> schedule() {
    Set<Term> order = new LinkedHashSet<>();
    for (Term output : outputs) {
      visit(output, order);
    }
    return List.copyOf(order);
  }

  private static void visit(Term term, Set<Term> order) {
    if (!order.contains(term)) {
      for (Term operand : term.operands) {
        visit(operand, order);
      }
      order.add(term);
    }
  }
}

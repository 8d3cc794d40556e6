package dev.millrace.nn.training;

import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.bridge.OptionalPart;
import dev.millrace.model.Trackable;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;

/**
 * The state of early stopping during one fit. The best weights are slots of the model's variables,
 * so a restore creates them, and a trainer that does not stop early keeps no copy.
 */
public final class BestEpoch implements Trackable, OptionalPart {
  private static final String SLOT = "best";

  /** What counts as an improvement, and how long to wait for one. */
  public record Rule(String score, boolean seeksHighest, int patience, double minChange) {
    private boolean improves(double value, double best) {
      return Double.isNaN(best)
          ? !Double.isNaN(value)
          : seeksHighest ? value - minChange > best : value + minChange < best;
    }

    private long key() {
      return 2L * score.hashCode() + (seeksHighest ? 1 : 0);
    }
  }

  /** A state counts only for its rule's score, and until an epoch is trained without it. */
  private record State(long ruleKey, long lastEpoch, long bestEpoch, double best) {
    static final State NONE = new State(0, -1, -1, Double.NaN);
  }

  private final Variable state = Tf.variable("state", Tf.tensor(new long[4]), false);
  private final Map<Variable, Map<String, Variable>> copies = new LinkedHashMap<>();

  public BestEpoch() {
    write(State.NONE);
  }

  private State read(Rule rule, int epochsDone) {
    long[] parts = state.value().toLongArray();
    return parts[0] == rule.key() && parts[1] == epochsDone
        ? new State(parts[0], parts[1], parts[2], Double.longBitsToDouble(parts[3]))
        : State.NONE;
  }

  private void write(State now) {
    state.assign(
        Tf.tensor(now.ruleKey, now.lastEpoch, now.bestEpoch, Double.doubleToLongBits(now.best)));
  }

  /** Takes the score of the epoch with this number, and copies the variables if it is the best. */
  public void judge(Rule rule, int epoch, double value, Collection<Variable> variables) {
    State before = read(rule, epoch - 1);
    if (before.bestEpoch >= 0 && !rule.improves(value, before.best)) {
      write(new State(rule.key(), epoch, before.bestEpoch, before.best));
      return;
    }
    for (Variable variable : variables) {
      createSlots(variable);
      copyOf(variable).assign(variable);
    }
    write(new State(rule.key(), epoch, epoch, value));
  }

  public boolean isOutOfPatience(Rule rule, int epochsDone) {
    State now = read(rule, epochsDone);
    return now.lastEpoch - now.bestEpoch >= Math.max(1, rule.patience);
  }

  /** Gives the variables their best values, and has the next fit start afresh. */
  public void finish(Rule rule, int epochsDone, Collection<Variable> variables) {
    if (read(rule, epochsDone).bestEpoch >= 0) {
      variables.stream().filter(copies::containsKey).forEach(each -> each.assign(copyOf(each)));
      copies.clear();
      write(State.NONE);
    }
  }

  private Variable copyOf(Variable variable) {
    return Objects.requireNonNull(Objects.requireNonNull(copies.get(variable)).get(SLOT));
  }

  @Override
  public Map<String, ?> children() {
    return Map.of(state.name(), state);
  }

  @Override
  public Map<Variable, Map<String, Variable>> slots() {
    return Collections.unmodifiableMap(copies);
  }

  @Override
  public void createSlots(Variable variable) {
    copies.computeIfAbsent(
        variable,
        _ -> Map.of(SLOT, Tf.variable(variable.name() + "/" + SLOT, variable.value(), false)));
  }
}

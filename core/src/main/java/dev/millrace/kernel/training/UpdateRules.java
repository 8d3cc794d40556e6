package dev.millrace.kernel.training;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.kernel.training.Update.Value;

/** The formula of each optimizer. */
final class UpdateRules {
  private UpdateRules() {}

  static void gradientDescent(Update u) {
    u.descend(u.gradient().mul(u.get("alpha")));
  }

  static void momentum(Update u) {
    Value momentum = u.get("momentum");
    Value accum = u.set("accum", u.get("accum").mul(momentum).add(u.gradient()));
    Value step = u.flag("use_nesterov") ? accum.mul(momentum).add(u.gradient()) : accum;
    u.descend(step.mul(u.get("lr")));
  }

  static void kerasMomentum(Update u) {
    Value momentum = u.get("momentum");
    Value pull = u.gradient().mul(u.get("lr"));
    Value accum = u.set("accum", u.get("accum").mul(momentum).sub(pull));
    u.set("var", u.get("var").add(u.flag("use_nesterov") ? accum.mul(momentum).sub(pull) : accum));
  }

  static void adagrad(Update u) {
    Value root = (u.flag("update_slots") ? accumulateSquares(u, "accum") : u.get("accum")).sqrt();
    u.descend(
        u.gradient().mul(u.get("lr")).div(u.has("epsilon") ? root.add(u.get("epsilon")) : root));
  }

  static void adadelta(Update u) {
    Value rho = u.get("rho");
    Value epsilon = u.get("epsilon");
    Value accum = average(u, "accum", u.gradient().square(), rho);
    Value step =
        u.get("accum_update").add(epsilon).sqrt().div(accum.add(epsilon).sqrt()).mul(u.gradient());
    average(u, "accum_update", step.square(), rho);
    u.descend(step.mul(u.get("lr")));
  }

  static void rmsProp(Update u) {
    Value spread = average(u, "ms", u.gradient().square(), u.get("rho"));
    if (u.has("mg")) {
      spread = spread.sub(average(u, "mg", u.gradient(), u.get("rho")).square());
    }
    Value pull = u.gradient().mul(u.get("lr")).div(spread.add(u.get("epsilon")).sqrt());
    u.descend(u.set("mom", u.get("mom").mul(u.get("momentum")).add(pull)));
  }

  static void adam(Update u) {
    Value beta1 = u.get("beta1");
    Value m = average(u, "m", u.gradient(), beta1);
    Value v = average(u, "v", u.gradient().square(), u.get("beta2"));
    if (u.has("vhat")) {
      v = u.set("vhat", u.get("vhat").max(v));
    }
    if (u.flag("use_nesterov")) {
      m = u.gradient().mul(beta1.complement()).add(m.mul(beta1));
    }
    Value rate =
        u.get("lr")
            .mul(u.get("beta2_power").complement().sqrt())
            .div(u.get("beta1_power").complement());
    u.descend(m.mul(rate).div(v.sqrt().add(u.get("epsilon"))));
  }

  static void adaMax(Update u) {
    Value m = average(u, "m", u.gradient(), u.get("beta1"));
    Value v = u.set("v", u.get("v").mul(u.get("beta2")).max(u.gradient().then(Operation.ABS)));
    Value rate = u.get("lr").div(u.get("beta1_power").complement());
    u.descend(m.div(v.add(u.get("epsilon"))).mul(rate));
  }

  static void addSign(Update u) {
    u.descend(agreement(u).add(u.get("alpha")).mul(u.get("lr")).mul(u.gradient()));
  }

  static void powerSign(Update u) {
    Value boost = agreement(u).mul(u.get("logbase")).then(Operation.EXP);
    u.descend(boost.mul(u.get("lr")).mul(u.gradient()));
  }

  /** Returns the decay, with the sign of the product of the gradient and its average. */
  private static Value agreement(Update u) {
    Value m = average(u, "m", u.gradient(), u.get("beta"));
    return u.gradient().sign().mul(m.sign()).mul(u.get("sign_decay"));
  }

  static void proximalGradientDescent(Update u) {
    proximalStep(u, u.get("alpha"), u.get("l1").max(u.constant(0)), u.get("l2"));
  }

  static void proximalAdagrad(Update u) {
    Value rate = u.get("lr", "positive", lr -> lr > 0).div(accumulateSquares(u, "accum").sqrt());
    proximalStep(u, rate, notNegative(u, "l1"), notNegative(u, "l2"));
  }

  private static void proximalStep(Update u, Value rate, Value l1, Value l2) {
    Value moved = u.get("var").sub(u.gradient().mul(rate));
    u.set("var", shrink(u, moved, rate.mul(l1)).div(rate.mul(l2).add(u.constant(1))));
  }

  static void adagradDualAveraging(Update u) {
    Value sum = u.set("gradient_accumulator", u.get("gradient_accumulator").add(u.gradient()));
    Value root = accumulateSquares(u, "gradient_squared_accumulator").sqrt();
    Value steps = u.get("global_step");
    Value lr = u.get("lr");
    Value shrunk = shrink(u, sum, u.get("l1").max(u.constant(0)).mul(steps));
    u.set("var", shrunk.mul(u.constant(0).sub(lr)).div(root.add(u.get("l2").mul(steps).mul(lr))));
  }

  static void followTheRegularizedLeader(Update u) {
    boolean scaled = u.flag("multiply_linear_by_lr");
    Value lr = scaled ? notNegative(u, "lr") : u.get("lr", "positive", rate -> rate > 0);
    Value power = u.constant(0).sub(u.get("lr_power", "zero or negative", value -> value <= 0));
    Value l1 = notNegative(u, "l1");
    Value l2 = notNegative(u, "l2").mul(u.constant(2));
    Value gradient = u.gradient();
    if (u.has("l2_shrinkage")) {
      gradient = gradient.add(u.get("var").mul(notNegative(u, "l2_shrinkage").mul(u.constant(2))));
    }
    Value grown = accumulateSquares(u, "accum").then(Operation.POW, power);
    Value drift = grown.sub(u.get("accum").then(Operation.POW, power)).mul(u.get("var"));
    Value change = scaled ? gradient.mul(lr).sub(drift) : gradient.sub(drift.div(lr));
    Value linear = u.set("linear", u.get("linear").add(change));
    Value quadratic = scaled ? grown.add(l2.mul(lr)) : grown.div(lr).add(l2);
    Value shrunk = shrink(u, linear, scaled ? l1.mul(lr) : l1);
    u.set("var", u.constant(-1).div(quadratic).then(Operation.MUL_NO_NAN, shrunk));
  }

  /** Moves a value toward zero by {@code amount}, but not past it. */
  private static Value shrink(Update u, Value value, Value amount) {
    return value.sign().mul(value.then(Operation.ABS).sub(amount).max(u.constant(0)));
  }

  /** Updates a moving average with a sample, and returns it. */
  @CanIgnoreReturnValue
  private static Value average(Update u, String variable, Value sample, Value decay) {
    Value old = u.get(variable);
    return u.set(variable, old.add(sample.sub(old).mul(decay.complement())));
  }

  private static Value accumulateSquares(Update u, String variable) {
    return u.set(variable, u.get(variable).add(u.gradient().square()));
  }

  private static Value notNegative(Update u, String name) {
    return u.get(name, "zero or positive", value -> value >= 0);
  }
}

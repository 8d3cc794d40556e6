package dev.millrace.kernel.image;

import static dev.millrace.expr.Elementary.floor;

import dev.millrace.expr.Expr;
import dev.millrace.expr.Formula;
import dev.millrace.types.DType;
import java.util.Collections;
import java.util.List;

/** What the colour ops do to the three channels of a pixel, in float64. */
final class ColorFormulas {
  private ColorFormulas() {}

  /** Returns an op's formula. Its inputs are the channels and the amount of an adjustment. */
  static Formula of(String op) {
    List<DType> types = Collections.nCopies(4, DType.FLOAT64);
    List<Expr> inputs = Formula.inputs(types);
    List<Expr> pixel = inputs.subList(0, 3);
    Expr amount = inputs.get(3);
    List<Expr> outputs =
        switch (op) {
          case "RGBToHSV" -> toHsv(new Rgb(pixel));
          case "HSVToRGB" -> toRgb(pixel.get(0), pixel.get(1), pixel.get(2));
          case "AdjustHue" -> adjustHue(new Rgb(pixel), amount);
          case "AdjustSaturation" -> adjustSaturation(new Rgb(pixel), amount);
          default -> throw new IllegalArgumentException(op);
        };
    return Formula.of(op, types, outputs);
  }

  private static final class Rgb {
    final Expr max;
    final Expr range;

    /** As a fraction of a turn. */
    final Expr hue;

    Rgb(List<Expr> pixel) {
      Expr red = pixel.get(0);
      Expr green = pixel.get(1);
      Expr blue = pixel.get(2);
      max = red.max(green.max(blue));
      range = max.sub(red.min(green.min(blue)));
      Expr isRed = red.is(max);
      Expr isGreen = green.is(max);
      Expr lean = isRed.select(green.sub(blue), isGreen.select(blue.sub(red), red.sub(green)));
      Expr middle = isRed.zeroOr(isGreen.select(max.constant(2), max.constant(4)));
      Expr sixths = lean.div(range).add(middle);
      Expr turns = sixths.div(max.constant(6));
      hue = range.greater(0).select(sixths.less(0).select(turns.add(1), turns), max.constant(0));
    }

    Expr saturation() {
      return max.greater(0).select(range.div(max), max.constant(0));
    }
  }

  private static List<Expr> toHsv(Rgb color) {
    return List.of(color.hue, color.saturation(), color.max);
  }

  private static List<Expr> toRgb(Expr hue, Expr saturation, Expr value) {
    return paint(hue, value, saturation.mul(value));
  }

  private static List<Expr> adjustHue(Rgb color, Expr delta) {
    Expr hue = color.hue.add(delta);
    return paint(hue.sub(floor(hue)), color.max, color.range);
  }

  private static List<Expr> adjustSaturation(Rgb color, Expr scale) {
    return toRgb(color.hue, color.saturation().mul(scale).clamp(0, 1), color.max);
  }

  /** Returns the colour of a hue whose channels span {@code range} below {@code max}. */
  private static List<Expr> paint(Expr hue, Expr max, Expr range) {
    Expr sixths = hue.mul(6);
    Expr min = max.sub(range);
    return List.of(
        min.add(range.mul(sixths.add(-3).abs().add(-1).clamp(0, 1))),
        min.add(range.mul(sixths.add(-2).abs().from(2).clamp(0, 1))),
        min.add(range.mul(sixths.add(-4).abs().from(2).clamp(0, 1))));
  }
}

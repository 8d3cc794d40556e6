package dev.millrace.cpu.loops;

import static java.lang.classfile.TypeKind.INT;

import dev.millrace.expr.Expr;
import dev.millrace.expr.Primitive;
import dev.millrace.expr.RowFormula;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.constant.MethodTypeDesc;
import org.jspecify.annotations.Nullable;

/**
 * Compiles the formula of a {@link ScatterLoop}. Vector code needs rows of at least one vector, and
 * ends each with a vector that may overlap the one before it.
 */
final class ScatterGenerator extends FoldGenerator {
  private static final MethodTypeDesc RUN_METHOD =
      MethodTypeDesc.ofDescriptor("([Ljava/lang/Object;[I[IIIIII)V");

  private final int length;
  private final int update;
  private final int targetStart;
  private final int sourceStart;

  private ScatterGenerator(RowFormula rows, int width, CodeBuilder code) {
    super(rows, width, code);
    length = code.parameterSlot(4);
    update = variable(0);
    targetStart = variable(0);
    sourceStart = variable(0);
  }

  static ScatterLoop.Code generate(RowFormula rows, int width) {
    return LoopGenerator.define(
        ScatterLoop.Code.class,
        rows.formula(),
        width,
        RUN_METHOD,
        code -> new ScatterGenerator(rows, width, code).emit());
  }

  /** One element of a row, or with no {@code row} the row itself. */
  private final class Element extends Place {
    private final boolean isRow;
    private final int column;

    Element(@Nullable Element row, int column) {
      super(row == null ? scalars : ScatterGenerator.this.emitter, row);
      this.isRow = row == null;
      this.column = column;
    }

    @Override
    void index(int operand) {
      if (isRow) {
        code.iload(update);
      } else {
        code.iload(operand == 1 ? sourceStart : targetStart).iload(column).iadd();
      }
    }

    @Override
    void special(Expr value) {
      if (value.primitive() == Primitive.LENGTH) {
        code.iload(length);
      } else {
        emitter.ascending(() -> code.iload(column));
      }
    }
  }

  private void emit() {
    int sources = code.parameterSlot(2);
    int count = code.parameterSlot(3);
    enter(count);
    loop(
        update,
        count,
        1,
        () -> {
          Label skip = code.newLabel();
          code.aload(code.parameterSlot(1)).iload(update).iaload();
          int row = keep(INT);
          code.iload(row).iload(code.parameterSlot(5)).if_icmplt(skip);
          code.iload(row).iload(code.parameterSlot(6)).if_icmpge(skip);
          code.iload(row).iload(length).imul().istore(targetStart);
          Label found = code.newLabel();
          code.iload(update).aload(sources).ifnull(found);
          code.aload(sources).swap().iaload().labelBinding(found);
          code.iload(length).imul().istore(sourceStart);
          emitRow();
          code.labelBinding(skip);
        });
    code.return_();
  }

  private void emitRow() {
    int column = variable(0);
    var row = new Element(null, column);
    for (Expr value : source.formula().schedule()) {
      if (!varying.contains(value) && value.primitive() != Primitive.CONSTANT) {
        row.evaluate(value);
      }
    }
    // With a step that it does not know, C2 does not split the loop, which short rows never repay.
    Runnable turn =
        () -> {
          new Element(row, column).storeOutputs(true);
          code.iload(column).iload(code.parameterSlot(7)).iadd().istore(column);
        };
    if (emitter.width() == 1) {
      loop(column, length, 0, turn);
      return;
    }
    // The last vector is computed first, since the others may overwrite its inputs.
    code.iload(length).loadConstant(emitter.width()).isub();
    int last = keep(INT);
    var tail = new Element(row, last);
    tail.evaluateOutputs(true);
    loop(column, last, 0, turn);
    tail.storeOutputs(true);
  }
}

package dev.millrace.simd;

import static java.lang.constant.ConstantDescs.CD_boolean;
import static java.lang.constant.ConstantDescs.CD_float;
import static java.lang.constant.ConstantDescs.INIT_NAME;
import static java.lang.constant.ConstantDescs.MTD_void;

import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.TypeKind;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandles;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Compiles a formula to a hidden class, which is unloaded with its loop. Each iteration reads all
 * its inputs before it writes any output, so outputs may overwrite inputs.
 */
final class LoopGenerator {
  private static final ClassDesc LOOP = ClassDesc.of(Loop.class.getName());
  private static final MethodTypeDesc DIRECT =
      MethodTypeDesc.ofDescriptor("(" + "Ljava/lang/Object;I".repeat(4) + "I)V");
  private static final MethodTypeDesc GENERAL =
      MethodTypeDesc.ofDescriptor("([Ljava/lang/Object;[II)V");

  /** C2 inlines no longer method. Compiling a loop again inside each caller would gain nothing. */
  private static final int INLINING_LIMIT = 325;

  private final Formula formula;
  private final Emitter emitter;
  private final CodeBuilder code;

  // The local variables of each operand's array and offset, of the loop counter and of each term.
  private final int[] arrays;
  private final int[] offsets;
  private final int index;
  private final Map<Term, Integer> locals = new HashMap<>();

  private LoopGenerator(Formula formula, Emitter emitter, CodeBuilder code) {
    this.formula = formula;
    this.emitter = emitter;
    this.code = code;
    this.arrays = new int[formula.operandCount()];
    this.offsets = new int[arrays.length];
    this.index = code.allocateLocal(TypeKind.INT);
  }

  static Loop scalar(Formula formula) {
    return define(formula, new ScalarEmitter(), "Scalar");
  }

  /** Returns a loop whose count must be a multiple of the vector length. */
  static Loop vector(Formula formula) {
    return define(formula, new VectorEmitter(), "Vector");
  }

  private static Loop define(Formula formula, Emitter emitter, String prefix) {
    byte[] bytes =
        ClassFile.of()
            .build(
                ClassDesc.of(LOOP.packageName(), prefix + "_" + formula.name()),
                type ->
                    type.withSuperclass(LOOP)
                        .withMethodBody(
                            INIT_NAME,
                            MTD_void,
                            ClassFile.ACC_PUBLIC,
                            code ->
                                code.aload(0).invokespecial(LOOP, INIT_NAME, MTD_void).return_())
                        .withMethodBody(
                            "run",
                            formula.direct() ? DIRECT : GENERAL,
                            ClassFile.ACC_PUBLIC,
                            code -> new LoopGenerator(formula, emitter, code).emit()));
    try {
      Class<?> type = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
      return (Loop) type.getConstructor().newInstance();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Cannot load the loop of " + formula.name(), e);
    }
  }

  private void emit() {
    int count = code.parameterSlot(formula.direct() ? 8 : 2);
    Label work = code.newLabel();
    code.iload(count).ifgt(work).return_().labelBinding(work);
    // Padding, in few instructions of six bytes each. The counter is reset before the loop.
    code.iconst_0().istore(index);
    for (int bytes = 0; bytes < INLINING_LIMIT; bytes += 6) {
      code.iinc(index, Short.MAX_VALUE);
    }
    for (int operand = 0; operand < arrays.length; operand++) {
      unpack(operand);
    }
    List<Term> terms = formula.schedule();
    emitInvariants(terms);
    Label done = code.newLabel();
    Label top = code.iconst_0().istore(index).newBoundLabel();
    code.iload(index).iload(count).if_icmpge(done);
    for (Term term : terms) {
      if (!locals.containsKey(term)) {
        emitTerm(term);
      }
    }
    for (int operand = formula.inputs().size(); operand < arrays.length; operand++) {
      Term term = formula.operand(operand);
      emitter.store(
          code,
          term.type,
          address(operand),
          () -> code.loadLocal(emitter.kind(term.type), localOf(term)));
    }
    code.iinc(index, emitter.width()).goto_(top).labelBinding(done).return_();
  }

  private void unpack(int operand) {
    int parameter = 2 * (operand < formula.inputs().size() ? operand : 3);
    if (formula.direct()) {
      code.iload(code.parameterSlot(parameter + 1)).aload(code.parameterSlot(parameter));
    } else {
      code.aload(code.parameterSlot(1)).loadConstant(operand).iaload();
      code.aload(code.parameterSlot(0)).loadConstant(operand).aaload();
    }
    if (!formula.isUniform(operand)) {
      boolean isBoolean = formula.operand(operand).type == Term.Type.BOOL;
      code.checkcast((isBoolean ? CD_boolean : CD_float).arrayType());
    }
    arrays[operand] = code.allocateLocal(TypeKind.REFERENCE);
    offsets[operand] = code.allocateLocal(TypeKind.INT);
    code.astore(arrays[operand]).istore(offsets[operand]);
  }

  private void emitInvariants(List<Term> terms) {
    Map<Integer, Term> floatConstants = new HashMap<>();
    for (Term term : terms) {
      if (term.primitive == Primitive.CONSTANT) {
        Term same =
            term.type == Term.Type.FLOAT ? floatConstants.putIfAbsent(term.immediate, term) : null;
        if (same == null) {
          emitter.broadcast(code, term.type, () -> pushConstant(term));
          keep(term);
        } else {
          locals.put(term, localOf(same));
        }
      } else if (term.primitive == Primitive.INPUT && formula.isUniform(term.immediate)) {
        emitter.broadcast(
            code, term.type, () -> ScalarEmitter.fromBits(code.iload(offsets[term.immediate])));
        keep(term);
      }
    }
  }

  private void pushConstant(Term constant) {
    if (constant.type == Term.Type.FLOAT) {
      code.loadConstant(Float.intBitsToFloat(constant.immediate));
    } else {
      code.loadConstant(constant.immediate);
    }
  }

  private void emitTerm(Term term) {
    if (term.primitive == Primitive.INPUT) {
      emitter.load(code, term.type, address(term.immediate));
    } else {
      int[] operands = new int[term.operands.size()];
      for (int i = 0; i < operands.length; i++) {
        operands[i] = localOf(term.operands.get(i));
      }
      emitter.compute(code, term, operands);
    }
    keep(term);
  }

  private Runnable address(int operand) {
    return () -> code.aload(arrays[operand]).iload(offsets[operand]).iload(index).iadd();
  }

  private void keep(Term term) {
    TypeKind kind = emitter.kind(term.type);
    int local = code.allocateLocal(kind);
    code.storeLocal(kind, local);
    locals.put(term, local);
  }

  private int localOf(Term term) {
    return Objects.requireNonNull(locals.get(term));
  }
}

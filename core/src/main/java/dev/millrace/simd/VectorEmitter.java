package dev.millrace.simd;

import static java.lang.constant.ConstantDescs.CD_boolean;
import static java.lang.constant.ConstantDescs.CD_float;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_void;

import java.lang.classfile.CodeBuilder;
import java.lang.classfile.TypeKind;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import jdk.incubator.vector.FloatVector;

/**
 * Emits calls to the Vector API, as one flat method: C2 boxes vectors that pass through helpers.
 */
final class VectorEmitter implements Emitter {
  private static final ClassDesc FLOATS = api("FloatVector");
  private static final ClassDesc INTS = api("IntVector");
  private static final ClassDesc MASK = api("VectorMask");
  private static final ClassDesc VECTOR = api("Vector");
  private static final ClassDesc SPECIES = api("VectorSpecies");
  private static final ClassDesc OPERATORS = api("VectorOperators");
  private static final ClassDesc BINARY = OPERATORS.nested("Binary");
  private static final ClassDesc COMPARISON = OPERATORS.nested("Comparison");

  private static ClassDesc api(String name) {
    return ClassDesc.of("jdk.incubator.vector", name);
  }

  static int lanes() {
    return FloatVector.SPECIES_PREFERRED.length();
  }

  @Override
  public int width() {
    return lanes();
  }

  @Override
  public TypeKind kind(Term.Type type) {
    return TypeKind.REFERENCE;
  }

  private static ClassDesc classOf(Term.Type type) {
    return switch (type) {
      case FLOAT -> FLOATS;
      case BITS -> INTS;
      case BOOL -> MASK;
    };
  }

  private static ClassDesc elementOf(Term.Type type) {
    return switch (type) {
      case FLOAT -> CD_float;
      case BITS -> CD_int;
      case BOOL -> CD_boolean;
    };
  }

  @Override
  public void broadcast(CodeBuilder code, Term.Type type, Runnable scalar) {
    ClassDesc owner = classOf(type);
    code.getstatic(owner, "SPECIES_PREFERRED", SPECIES);
    scalar.run();
    code.invokestatic(owner, "broadcast", MethodTypeDesc.of(owner, SPECIES, elementOf(type)));
  }

  @Override
  public void load(CodeBuilder code, Term.Type type, Runnable address) {
    ClassDesc owner = classOf(type);
    code.getstatic(FLOATS, "SPECIES_PREFERRED", SPECIES);
    address.run();
    code.invokestatic(
        owner, "fromArray", MethodTypeDesc.of(owner, SPECIES, elementOf(type).arrayType(), CD_int));
  }

  @Override
  public void store(CodeBuilder code, Term.Type type, Runnable address, Runnable value) {
    value.run();
    address.run();
    code.invokevirtual(
        classOf(type),
        "intoArray",
        MethodTypeDesc.of(CD_void, elementOf(type).arrayType(), CD_int));
  }

  @Override
  public void compute(CodeBuilder code, Term term, int[] operands) {
    switch (term.primitive) {
      case ADD, BITS_ADD -> call(code, term, operands, "add", VECTOR);
      case SUB, BITS_SUB -> call(code, term, operands, "sub", VECTOR);
      case MUL -> call(code, term, operands, "mul", VECTOR);
      case DIV -> call(code, term, operands, "div", VECTOR);
      case MIN -> call(code, term, operands, "min", VECTOR);
      case MAX -> call(code, term, operands, "max", VECTOR);
      case BITS_AND -> call(code, term, operands, "and", VECTOR);
      case FMA -> call(code, term, operands, "fma", VECTOR, VECTOR);
      case NEG -> call(code, term, operands, "neg");
      case ABS -> call(code, term, operands, "abs");
      case SQRT -> call(code, term, operands, "sqrt");
      case AND -> call(code, term, operands, "and", MASK);
      case OR -> call(code, term, operands, "or", MASK);
      case NOT -> call(code, term, operands, "not");
      case TO_BITS -> call(code, term, operands, "reinterpretAsInts");
      case FROM_BITS -> call(code, term, operands, "reinterpretAsFloats");
      case LESS -> compare(code, operands, "LT");
      case AT_MOST -> compare(code, operands, "LE");
      case EQUAL -> compare(code, operands, "EQ");
      case SHIFT_LEFT -> shift(code, operands[0], "LSHL", term.immediate);
      case SHIFT_RIGHT -> shift(code, operands[0], "ASHR", term.immediate);
      case SELECT ->
          code.aload(operands[2])
              .aload(operands[1])
              .aload(operands[0])
              .invokevirtual(FLOATS, "blend", MethodTypeDesc.of(FLOATS, VECTOR, MASK));
      case INPUT, CONSTANT -> throw new IllegalArgumentException(term.primitive.name());
    }
  }

  private static void call(
      CodeBuilder code, Term term, int[] operands, String method, ClassDesc... parameters) {
    for (int operand : operands) {
      code.aload(operand);
    }
    ClassDesc receiver = classOf(term.operands.getFirst().type);
    code.invokevirtual(receiver, method, MethodTypeDesc.of(classOf(term.type), parameters));
  }

  private static void compare(CodeBuilder code, int[] operands, String operator) {
    code.aload(operands[0])
        .getstatic(OPERATORS, operator, COMPARISON)
        .aload(operands[1])
        .invokevirtual(FLOATS, "compare", MethodTypeDesc.of(MASK, COMPARISON, VECTOR));
  }

  private static void shift(CodeBuilder code, int operand, String operator, int distance) {
    code.aload(operand)
        .getstatic(OPERATORS, operator, BINARY)
        .bipush(distance)
        .invokevirtual(INTS, "lanewise", MethodTypeDesc.of(INTS, BINARY, CD_int));
  }
}

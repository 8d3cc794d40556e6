package dev.millrace.simd;

/** The instructions from which every element-wise function is built. Each is exact in IEEE 754. */
enum Primitive {
  INPUT,
  CONSTANT,
  ADD,
  SUB,
  MUL,
  DIV,
  FMA,
  MIN,
  MAX,
  NEG,
  ABS,
  SQRT,
  LESS,
  AT_MOST,
  EQUAL,
  AND,
  OR,
  NOT,
  /** Operands: the condition, the value where it holds, the value elsewhere. */
  SELECT,
  TO_BITS,
  FROM_BITS,
  BITS_ADD,
  BITS_SUB,
  BITS_AND,
  SHIFT_LEFT,
  SHIFT_RIGHT
}

import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.*;
import java.lang.classfile.instruction.*;
import java.lang.constant.*;
import java.lang.invoke.MethodHandles;
import java.util.*;
import java.util.function.LongUnaryOperator;

/**
 * Seeded random bytecode that javac would never write: deep operand stacks of mixed types that stay live over
 * shuffles, stores to the locals they came from, branches, calls, allocations and paths that are linked late.
 */
public class RandomStacks {
    static final ClassDesc SELF = ClassDesc.of("RandomStacks");
    static final TypeKind[] KINDS = {TypeKind.INT, TypeKind.LONG, TypeKind.FLOAT, TypeKind.DOUBLE, TypeKind.REFERENCE};
    static final Opcode[] SIGNS = {Opcode.IFEQ, Opcode.IFNE, Opcode.IFLT, Opcode.IFGE, Opcode.IFGT, Opcode.IFLE};
    static final String[] OPERATIONS = {"ADD", "SUB", "MUL", "DIV", "REM", "AND", "OR", "XOR", "SHL", "SHR", "USHR"};
    static final long[] EDGES = {0, 1, -1, 7, 255, -129, 65536, Integer.MIN_VALUE, Integer.MAX_VALUE, Long.MIN_VALUE};

    static long hash;
    static volatile int late;

    static void mix(long value) { hash = hash * 31 + value; }
    static void note(int value) { mix(value); }
    static void note(long value) { mix(value); }
    static void note(float value) { mix(Float.floatToIntBits(value)); }
    static void note(double value) { mix(Double.doubleToLongBits(value)); }
    static void note(Object value) { mix(value instanceof int[] array ? array.length : Objects.hashCode(value)); }

    static int many(long a, Object b, double c, int d, float e, long f, Object g) {
        note(a); note(b); note(c); note(d); note(e); note(f); note(g);
        return (int) hash;
    }

    static int three(int a, int b, int c) { return a * 3 - b * 5 + c * 7; }

    final Random random;
    final CodeBuilder code;
    final List<TypeKind> stack = new ArrayList<>();

    RandomStacks(Random random, CodeBuilder code) {
        this.random = random;
        this.code = code;
    }

    public static void main(String[] args) throws Throwable {
        for (int seed = 0; seed < 25; seed++) {
            Class<?> made = MethodHandles.lookup().defineClass(build(seed));
            LongUnaryOperator program = (LongUnaryOperator) made.getConstructor().newInstance();
            hash = 0;
            for (int round = 0; round < 300; round++) {
                // The first rounds take one path, so that the others are compiled before they are linked.
                mix(program.applyAsLong(round < 100 ? 0 : round * 0x9E3779B97F4A7C15L >> round % 64));
            }
            System.out.println(seed + " " + hash);
        }
    }

    static byte[] build(int seed) {
        return ClassFile.of().build(ClassDesc.of("Made" + seed), made -> made
            .withInterfaceSymbols(ClassDesc.of("java.util.function.LongUnaryOperator"))
            .withMethodBody(INIT_NAME, MTD_void, ClassFile.ACC_PUBLIC,
                code -> code.aload(0).invokespecial(CD_Object, INIT_NAME, MTD_void).return_())
            .withMethodBody("applyAsLong", MethodTypeDesc.of(CD_long, CD_long), ClassFile.ACC_PUBLIC,
                code -> new RandomStacks(new Random(seed), code).body()));
    }

    void body() {
        for (int local = 0; local < 2 * KINDS.length; local++) {
            TypeKind kind = KINDS[local / 2];
            if (kind == TypeKind.REFERENCE) code.aconst_null(); else code.lload(1).conversion(TypeKind.LONG, kind);
            code.storeLocal(kind, 3 + 2 * local);
        }
        for (int count = 0; count < 120; count++) step();
        while (!stack.isEmpty()) noteTop();
        code.lload(local(TypeKind.LONG)).lreturn();
    }

    void step() {
        if (stack.size() < 4) { push(anyKind()); return; }
        TypeKind top = stack.getLast();
        switch (stack.size() > 14 ? random.nextInt(2) : random.nextInt(16)) {
            case 0 -> noteTop();
            case 1 -> code.storeLocal(stack.removeLast(), local(top));
            case 2 -> code.iinc(local(TypeKind.INT), random.nextInt(600) - 300);
            case 3, 4, 5 -> shuffle();
            case 6, 7 -> { if (top != TypeKind.REFERENCE) arithmetic(top); }
            case 8 -> { if (top != TypeKind.REFERENCE) convert(KINDS[random.nextInt(4)]); }
            case 9 -> branch(top);
            case 10 -> call();
            case 11 -> select();
            default -> push(anyKind());
        }
    }

    TypeKind anyKind() { return KINDS[random.nextInt(KINDS.length)]; }
    int local(TypeKind kind) { return 3 + 4 * Arrays.asList(KINDS).indexOf(kind) + 2 * random.nextInt(2); }
    void noteTop() { code.invokestatic(SELF, "note", MethodTypeDesc.of(CD_void, stack.removeLast().upperBound())); }

    void convert(TypeKind to) {
        code.conversion(stack.removeLast(), to);
        stack.add(to);
    }

    void push(TypeKind kind) {
        long edge = EDGES[random.nextInt(EDGES.length)];
        stack.add(kind);
        if (random.nextBoolean()) { code.loadLocal(kind, local(kind)); return; }
        switch (kind) {
            case INT -> { if (edge == 7) code.getstatic(SELF, "late", CD_int); else code.loadConstant((int) edge); }
            case LONG -> code.loadConstant(edge);
            case FLOAT -> code.loadConstant(edge == 7 ? Float.NaN : edge / 2f);
            case DOUBLE -> code.loadConstant(edge == 7 ? Double.NaN : edge / 2d);
            default -> {
                if (edge < 0) code.loadConstant("text" + edge);
                else code.loadConstant(random.nextInt(2000)).newarray(TypeKind.INT);
            }
        }
    }

    void arithmetic(TypeKind kind) {
        boolean isInteger = kind == TypeKind.INT || kind == TypeKind.LONG;
        String operation = OPERATIONS[random.nextInt(isInteger ? OPERATIONS.length : 5)];
        push(operation.contains("SH") ? TypeKind.INT : kind);
        if (isInteger && (operation.equals("DIV") || operation.equals("REM"))) {
            if (kind == TypeKind.INT) code.iconst_1().ior(); else code.lconst_1().lor();
        }
        code.with(OperatorInstruction.of(Opcode.valueOf(kind.name().charAt(0) + operation)));
        stack.removeLast();
    }

    /** Copies the top one or two slots to below the next none, one or two, if that splits no value. */
    void shuffle() {
        int width = 1 + random.nextInt(2), depth = random.nextInt(3);
        int copied = entries(width), below = entries(width + depth);
        if (copied < 0 || below < 0) return;
        if (width == 1 && depth == 1 && random.nextBoolean()) {
            code.swap();
            Collections.swap(stack, stack.size() - 1, stack.size() - 2);
            return;
        }
        String name = "DUP" + (width == 2 ? "2" : "") + (depth > 0 ? "_X" + depth : "");
        code.with(StackInstruction.of(Opcode.valueOf(name)));
        stack.addAll(stack.size() - below, List.copyOf(stack.subList(stack.size() - copied, stack.size())));
    }

    int entries(int slots) {
        int count = 0;
        while (slots > 0) slots -= stack.get(stack.size() - ++count).slotSize();
        return slots == 0 ? count : -1;
    }

    void branch(TypeKind kind) {
        Label other = code.newLabel(), join = code.newLabel();
        if (kind != TypeKind.REFERENCE && kind != TypeKind.INT) {
            push(kind);
            stack.removeLast();
        }
        switch (stack.removeLast()) {
            case LONG -> code.lcmp();
            case FLOAT -> { if (random.nextBoolean()) code.fcmpl(); else code.fcmpg(); }
            case DOUBLE -> { if (random.nextBoolean()) code.dcmpl(); else code.dcmpg(); }
            case REFERENCE -> code.instanceOf(random.nextBoolean() ? CD_String : ClassDesc.of("java.lang.Cloneable"));
            default -> {}
        }
        TypeKind result = KINDS[random.nextInt(4)];
        code.branch(SIGNS[random.nextInt(SIGNS.length)], other);
        push(result);
        stack.removeLast();
        code.goto_(join).labelBinding(other);
        push(result);
        code.labelBinding(join);
    }

    void select() {
        Label fallback = code.newLabel(), join = code.newLabel();
        List<SwitchCase> cases = new ArrayList<>();
        boolean isDense = random.nextBoolean();
        for (int key = -9, count = 1 + random.nextInt(7); cases.size() < count; key += isDense ? 1 : 1 + random.nextInt(4)) {
            cases.add(SwitchCase.of(key, code.newLabel()));
        }
        code.iload(local(TypeKind.INT)).bipush(11).irem();
        if (isDense) code.tableswitch(fallback, cases); else code.lookupswitch(fallback, cases);
        for (var one : cases) code.labelBinding(one.target()).loadConstant(one.caseValue() * 3).goto_(join);
        code.labelBinding(fallback).iconst_1().labelBinding(join);
        stack.add(TypeKind.INT);
    }

    void call() {
        if (random.nextBoolean()) {
            for (int count = 0; count < 3; count++) {
                code.iload(local(TypeKind.INT)).loadConstant(count).iadd();
                if (count > 0 && random.nextBoolean()) code.swap();
            }
            code.invokestatic(SELF, "three", MethodTypeDesc.of(CD_int, CD_int, CD_int, CD_int));
        } else {
            MethodTypeDesc type = MethodTypeDesc.of(CD_int, CD_long, CD_Object, CD_double, CD_int, CD_float, CD_long, CD_Object);
            for (ClassDesc parameter : type.parameterList()) push(TypeKind.from(parameter));
            code.invokestatic(SELF, "many", type);
            stack.subList(stack.size() - type.parameterCount(), stack.size()).clear();
        }
        stack.add(TypeKind.INT);
    }
}

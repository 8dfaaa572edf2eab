// Stresses an interpreter: a switch in a loop, over a program and a stack in arrays.
import java.util.function.LongSupplier;

public class StackMachine implements LongSupplier {
    private static final byte PUSH = 0, LOAD = 1, STORE = 2, DUPLICATE = 3, ADD = 4, SUBTRACT = 5, MULTIPLY = 6,
            XOR = 7, SHIFT = 8, JUMP_UNLESS_ZERO = 9, HALT = 10;
    private static final byte COUNT = 0, HASH = 1;

    private final byte[] program = {
        LOAD, HASH, LOAD, COUNT, DUPLICATE, MULTIPLY, ADD, DUPLICATE, PUSH, 3, SHIFT, XOR, STORE, HASH,
        LOAD, COUNT, PUSH, 1, SUBTRACT, DUPLICATE, STORE, COUNT, JUMP_UNLESS_ZERO, 0,
        LOAD, HASH, HALT,
    };

    @Override
    public long getAsLong() {
        long[] stack = new long[8];
        long[] variables = {150_000, 0};
        int top = -1;
        for (int next = 0; ; ) {
            switch (program[next++]) {
                case PUSH -> stack[++top] = program[next++];
                case LOAD -> stack[++top] = variables[program[next++]];
                case STORE -> variables[program[next++]] = stack[top--];
                case DUPLICATE -> stack[++top] = stack[top - 1];
                case ADD -> stack[--top] += stack[top + 1];
                case SUBTRACT -> stack[--top] -= stack[top + 1];
                case MULTIPLY -> stack[--top] *= stack[top + 1];
                case XOR -> stack[--top] ^= stack[top + 1];
                case SHIFT -> stack[--top] >>>= (int) stack[top + 1];
                case JUMP_UNLESS_ZERO -> next = stack[top--] != 0 ? program[next] : next + 1;
                case HALT -> {
                    return stack[top];
                }
                default -> throw new IllegalStateException("no such instruction at " + (next - 1));
            }
        }
    }
}

import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.CodeElement;
import java.lang.classfile.Instruction;
import java.lang.classfile.Opcode;
import java.lang.classfile.attribute.CodeAttribute;
import java.lang.classfile.constantpool.PoolEntry;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;

/** Damages a class file, mostly in ways that get past the parser. */
class Mutator {
    private static final int VERSION_OFFSET = 7;
    private static final List<Opcode> OPCODES = Arrays.stream(Opcode.values()).filter(opcode -> !opcode.isWide()).toList();

    private record Site(int offset, int size) {}

    private final byte[] seed;
    private final List<PoolEntry> constants = new ArrayList<>();
    private final List<Site> instructions = new ArrayList<>();
    /** The limits of each method's frame, and its tables: handlers, variables and stack maps. */
    private final List<Site> tables = new ArrayList<>();

    Mutator(byte[] seed) {
        this.seed = seed;
        ClassModel model = ClassFile.of().parse(seed);
        model.constantPool().forEach(constants::add);
        String text = new String(seed, StandardCharsets.ISO_8859_1);
        int offset = 0;
        for (CodeAttribute code : model.methods().stream().flatMap(method -> method.code().stream()).map(CodeAttribute.class::cast).toList()) {
            String length = new String(ByteBuffer.allocate(4).putInt(code.codeLength()).array(), StandardCharsets.ISO_8859_1);
            offset = text.indexOf(length + new String(code.codeArray(), StandardCharsets.ISO_8859_1), offset) + 4;
            int end = offset - 8 + ByteBuffer.wrap(seed).getInt(offset - 12);
            tables.add(new Site(offset - 8, 4));
            for (CodeElement element : code) {
                if (element instanceof Instruction instruction) {
                    instructions.add(new Site(offset, instruction.sizeInBytes()));
                    offset += instruction.sizeInBytes();
                }
            }
            tables.add(new Site(offset, end - offset));
        }
    }

    byte[] mutate(SplittableRandom random) {
        byte[] bytes = seed.clone();
        // Both verifiers get their share, and so does the version that may use either.
        if (random.nextInt(3) == 0) bytes[VERSION_OFFSET] = (byte) (random.nextBoolean() ? 49 : 45 + random.nextInt(8));
        do {
            damage(bytes, random);
        } while (random.nextInt(4) == 0);
        return bytes;
    }

    private void damage(byte[] bytes, SplittableRandom random) {
        Site instruction = pick(instructions, random), table = pick(tables, random);
        int at = instruction.offset, last = at + instruction.size - 1;
        switch (random.nextInt(10)) {
            case 0 -> bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
            case 1 -> bytes[random.nextInt(bytes.length)] ^= (byte) (1 << random.nextInt(8));
            case 2, 3 -> bytes[table.offset + random.nextInt(table.size)] += nudge(random);
            case 4 -> bytes[at] += nudge(random);
            case 5 -> bytes[last] += nudge(random);
            case 6 -> Arrays.fill(bytes, at, last + 1, (byte) Opcode.NOP.bytecode());
            case 7 -> {
                List<Opcode> fitting = OPCODES.stream().filter(opcode -> opcode.sizeIfFixed() == instruction.size).toList();
                bytes[at] = (byte) pick(fitting.isEmpty() ? OPCODES : fitting, random).bytecode();
            }
            case 8 -> {
                Site other = pick(instructions.stream().filter(site -> site.size == instruction.size).toList(), random);
                System.arraycopy(seed, other.offset, bytes, at, other.size);
            }
            default -> swapConstant(ByteBuffer.wrap(bytes), random);
        }
    }

    /** Finds what may be an index into the pool, and makes it lead to another constant of its kind. */
    private void swapConstant(ByteBuffer bytes, SplittableRandom random) {
        PoolEntry old = pick(constants, random);
        PoolEntry other = pick(constants.stream().filter(entry -> entry.tag() == old.tag()).toList(), random);
        int size = bytes.capacity() - 1, start = random.nextInt(size);
        for (int step = 0; step < size; step++) {
            if (bytes.getShort((start + step) % size) == old.index()) {
                bytes.putShort((start + step) % size, (short) other.index());
                return;
            }
        }
    }

    private static byte nudge(SplittableRandom random) {
        return (byte) ((1 + random.nextInt(random.nextBoolean() ? 2 : 12)) * (random.nextBoolean() ? 1 : -1));
    }

    private static <T> T pick(List<T> choices, SplittableRandom random) {
        return choices.get(random.nextInt(choices.size()));
    }
}
